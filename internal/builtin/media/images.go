package media

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"regexp"

	"github.com/skitter/skitter"
)

const (
	acceptImages = "image/jpeg,image/png,image/webp,image/gif,*/*;q=0.5"
	jpegType     = "image/jpeg"
	jpegQuality  = 90
	maxJPEGSide  = 1<<16 - 1
)

type images struct {
	*pipeline[skitter.Image]
	thumbs    map[string]image.Point // the box of each name
	least     image.Point
	maxPixels int64
	turns     chan struct{} // a token for each image that is in memory
}

var thumbName = regexp.MustCompile(`^[\w-]{1,100}$`)

func newImages(c skitter.Crawler) (*images, error) {
	p, err := newPipeline[skitter.Image](c, "image")
	if err != nil {
		return nil, err
	}
	s := c.Settings()
	m := &images{
		pipeline: p, thumbs: map[string]image.Point{}, least: image.Pt(s.Int("IMAGES_MIN_WIDTH"), s.Int("IMAGES_MIN_HEIGHT")),
		maxPixels: int64(s.Int("IMAGES_MAX_PIXELS")), turns: make(chan struct{}, max(1, s.Int("IMAGES_CONCURRENCY"))),
	}
	m.obtain = m.obtainImage
	var boxes map[string][]int
	err = s.Decode("IMAGES_THUMBS", &boxes)
	const form = "each is a name of letters, digits, _ and -, with a width and a height, as in {small: [50, 50]}"
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	for name, box := range boxes {
		if !thumbName.MatchString(name) || len(box) != 2 || box[0] < 1 || box[1] < 1 {
			return nil, fmt.Errorf("IMAGES_THUMBS: %q is %v; %s", name, box, form)
		}
		m.thumbs[name] = image.Pt(box[0], box[1])
	}
	return m, nil
}

func (m *images) obtainImage(p *skitter.Page, want skitter.File) (got skitter.Image, upToDate bool, err error) {
	name := nameOf(m.identify(p, want)) + ".jpg"
	got.Path = cmp.Or(want.Path, "full/"+name)
	for thumb := range m.thumbs {
		if got.Thumbs == nil {
			got.Thumbs = map[string]string{}
		}
		got.Thumbs[thumb] = "thumbs/" + thumb + "/" + name
	}
	if upToDate, err = m.reuse(p.Context(), &got); upToDate || err != nil {
		return got, upToDate, err
	}
	d := &draft{store: m.store}
	defer d.discard()
	if _, err := m.download(p, want, acceptImages, d); err != nil {
		return got, false, err
	}
	err = m.keep(p.Context(), d, &got, true)
	return got, false, err
}

// reuse describes the stored image, if it is fresh, and makes any thumbnail that is missing.
func (m *images) reuse(ctx context.Context, got *skitter.Image) (bool, error) {
	old, ok, err := m.store.fresh(ctx, got.Path, m.expiry)
	if !ok {
		return false, err
	}
	size, err := m.storedSize(ctx, got.Path)
	if err != nil || size == (image.Point{}) {
		return false, err
	}
	got.Checksum, got.Size, got.Width, got.Height = old.Checksum, old.Size, size.X, size.Y
	if err := m.checkSize(size); err != nil {
		return false, err
	}
	for name, box := range m.thumbs {
		if thumb, err := m.storedSize(ctx, got.Thumbs[name]); err != nil {
			return false, err
		} else if thumb != fit(size, box) {
			return m.renewThumbs(ctx, got)
		}
	}
	return true, nil
}

// storedSize is zero for what is absent or no JPEG.
func (m *images) storedSize(ctx context.Context, path string) (size image.Point, err error) {
	_, err = m.store.read(ctx, path, func(content io.Reader) {
		config, _ := jpeg.DecodeConfig(content)
		size = image.Pt(config.Width, config.Height)
	})
	return size, err
}

func (m *images) renewThumbs(ctx context.Context, got *skitter.Image) (bool, error) {
	d := &draft{store: m.store}
	defer d.discard()
	var failure error
	found, err := m.store.read(ctx, got.Path, func(content io.Reader) {
		if _, failure = d.begin(); failure == nil {
			_, failure = io.Copy(d, content)
		}
	})
	if err = cmp.Or(err, failure); !found || err != nil {
		return false, err
	}
	return true, m.keep(ctx, d, got, false)
}

func (m *images) checkSize(size image.Point) error {
	switch {
	case size.X < m.least.X:
		return fmt.Errorf("the image is %d×%d, under IMAGES_MIN_WIDTH (%d)", size.X, size.Y, m.least.X)
	case size.Y < m.least.Y:
		return fmt.Errorf("the image is %d×%d, under IMAGES_MIN_HEIGHT (%d)", size.X, size.Y, m.least.Y)
	case m.maxPixels > 0 && int64(size.X)*int64(size.Y) > m.maxPixels:
		return fmt.Errorf("the image is %d×%d, over IMAGES_MAX_PIXELS (%d)", size.X, size.Y, m.maxPixels)
	case min(size.X, size.Y) < 1 || max(size.X, size.Y) > maxJPEGSide:
		return fmt.Errorf("the image is %d×%d, which a JPEG cannot be", size.X, size.Y)
	}
	return nil
}

// keep stores the thumbnails of the image in source and then, if it is new, the image. In
// that order, a crash cannot leave a new image with the thumbnails of an old one.
func (m *images) keep(ctx context.Context, source *draft, got *skitter.Image, isNew bool) error {
	head, err := readHeader(source)
	if err == nil {
		err = m.checkSize(head.size)
	}
	if err != nil {
		return err
	}
	full, thumbs := source, map[string]*draft{}
	if isNew && !head.isPlainJPEG {
		full = &draft{store: m.store}
		defer full.discard()
	}
	for name := range m.thumbs {
		thumbs[name] = &draft{store: m.store}
		defer thumbs[name].discard()
	}
	if err := m.convert(ctx, source, head, full, thumbs); err != nil {
		return err
	}
	for name, thumb := range thumbs {
		if err := m.store.keep(ctx, got.Thumbs[name], thumb, jpegType); err != nil {
			return err
		}
	}
	if !isNew {
		return nil
	}
	got.Checksum, got.Size, got.Width, got.Height = full.checksum(), full.size, head.size.X, head.size.Y
	return m.store.keep(ctx, got.Path, full, jpegType)
}

// convert fills the drafts. Even an image that is kept as it came is decoded, to know
// that it is whole.
func (m *images) convert(ctx context.Context, source *draft, head header, full *draft, thumbs map[string]*draft) error {
	select {
	case m.turns <- struct{}{}:
		defer func() { <-m.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	picture, _, err := image.Decode(source.content())
	if err != nil {
		return fmt.Errorf("the image is damaged: %w", err)
	}
	if !head.isPlainJPEG {
		picture = flatten(picture, head)
	}
	if full != source {
		err = encode(full, picture)
	}
	for name, thumb := range thumbs {
		err = errors.Join(err, encode(thumb, shrink(picture, fit(head.size, m.thumbs[name]))))
	}
	return err
}

func encode(d *draft, picture image.Image) error {
	w, err := d.begin()
	if err != nil {
		return err
	}
	return jpeg.Encode(bufio.NewWriterSize(w, 64<<10), picture, &jpeg.Options{Quality: jpegQuality})
}
