package media_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/image/bmp"
)

func decodeJPEG(t *testing.T, dir, path string) image.Image {
	t.Helper()
	content, _ := os.ReadFile(filepath.Join(dir, path))
	p, err := jpeg.Decode(bytes.NewReader(content))
	if err != nil {
		t.Fatal(path, err)
	}
	return p
}

// corners names the colours of a picture's corners, in the order of reading.
func corners(p image.Image) (names string) {
	for _, y := range []int{0, p.Bounds().Dy() - 1} {
		for _, x := range []int{0, p.Bounds().Dx() - 1} {
			switch r, g, _, _ := p.At(x, y).RGBA(); {
			case r > 0xe000 && g > 0xe000:
				names += "w"
			case r > 0xe000:
				names += "R"
			default:
				names += "-"
			}
		}
	}
	return names
}

func jpegOf(width, height int, orientation byte) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, picture(width, height), nil)
	exif := []byte("\xff\xe1\x00\x1eExif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00" + string(orientation) + "\x00\x00\x00")
	return slices.Concat(out.Bytes()[:2], exif, out.Bytes()[2:])
}

func TestImagesAreStoredUprightAndOnWhite(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	var asGIF, asBMP bytes.Buffer
	_ = gif.Encode(&asGIF, picture(128, 64), nil)
	_ = bmp.Encode(&asBMP, decodeBytes(t, jpegOf(128, 64, 1)))
	bodies := [][]byte{pngOf(128, 64), asGIF.Bytes(), asBMP.Bytes()}
	for orientation := range byte(8) {
		bodies = append(bodies, jpegOf(128, 64, orientation+1))
	}
	var urls []string
	for i, body := range bodies {
		urls = append(urls, fmt.Sprint("/", i))
		s.serve(urls[i], body)
	}
	got := run(t, s.emitting(imagesAt(urls...)), config{"IMAGES_STORE": dir, "IMAGES_THUMBS": `{"small": [32, 32], "large": [500, 500]}`})[0].Images
	for i, want := range []string{"Rwww", "R---", "R---", "R---", "-R--", "---R", "--R-", "R---", "-R--", "---R", "--R-"} {
		size := image.Pt(128, 64)
		if i >= 7 {
			size = image.Pt(64, 128)
		}
		content := stored(t, dir, got[i].File)
		if asItCame := bytes.Equal(content, bodies[i]); asItCame != (i == 3) || image.Pt(got[i].Width, got[i].Height) != size {
			t.Errorf("%+v, as it came: %v", got[i], asItCame)
		}
		name := hashed(got[i].URL) + ".jpg"
		for path, size := range map[string]image.Point{"full/" + name: size, got[i].Thumbs["large"]: size, "thumbs/small/" + name: size.Div(4)} {
			if p := decodeJPEG(t, dir, path); corners(p) != want || p.Bounds().Size() != size {
				t.Errorf("image %d: %s is %v with the corners %s, want %v with %s", i, path, p.Bounds(), corners(p), size, want)
			}
		}
	}
}

func decodeBytes(t *testing.T, content []byte) image.Image {
	p, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBadImagesFail(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	bomb := pngOf(1, 1)
	binary.BigEndian.PutUint64(bomb[16:], 60_000<<32|60_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	whole := jpegOf(64, 64, 1)
	causes := []string{"IMAGES_MAX_PIXELS", "IMAGES_MIN_WIDTH", "IMAGES_MIN_HEIGHT", "damaged", "not a JPEG"}
	for i, body := range [][]byte{bomb, jpegOf(64, 19, 6), pngOf(64, 9), whole[:len(whole)-40], []byte("<svg/>")} {
		s.serve(fmt.Sprint("/", i), body)
	}
	settings := config{"IMAGES_STORE": dir, "IMAGES_MIN_WIDTH": 20, "IMAGES_MIN_HEIGHT": 10, "IMAGES_THUMBS": `{"small": [8, 8]}`}
	for i, got := range run(t, s.emitting(imagesAt("/0", "/1", "/2", "/3", "/4")), settings)[0].Images {
		wantFailed(t, got.File, causes[i])
		if got.Thumbs != nil {
			t.Errorf("%+v", got)
		}
	}
	if all := contents(dir); all != nil {
		t.Errorf("the store holds %q", all)
	}
}

func TestStoredImagesGetNewThumbnailsWithoutADownload(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.serve("/a.png", pngOf(100, 50))
	spider := s.emitting(imagesAt("/a.png"))
	first := run(t, spider, config{"IMAGES_STORE": dir})[0].Images[0]
	for _, width := range []int{10, 20, 20} {
		got := run(t, spider, config{"IMAGES_STORE": dir, "IMAGES_THUMBS": config{"small": []int{width, 99}}})[0].Images[0]
		if size := decodeJPEG(t, dir, got.Thumbs["small"]).Bounds().Size(); got.File != first.File || got.Width != 100 || size != image.Pt(width, width/2) {
			t.Errorf("%+v has a thumbnail of %v", got, size)
		}
	}
	wantFailed(t, run(t, spider, config{"IMAGES_STORE": dir, "IMAGES_MIN_WIDTH": 101})[0].Images[0].File, "IMAGES_MIN_WIDTH")
	if s.count("/a.png") != 1 {
		t.Errorf("%d downloads", s.count("/a.png"))
	}
}

func TestFewImagesAreDecodedAtOnce(t *testing.T) {
	var decoding atomic.Int32
	image.RegisterFormat("slow", t.Name(), func(io.Reader) (image.Image, error) {
		if now := decoding.Add(1); now > 3 {
			t.Errorf("%d at once", now)
		}
		time.Sleep(20 * time.Millisecond)
		decoding.Add(-1)
		return picture(2, 2), nil
	}, func(io.Reader) (image.Config, error) { return image.Config{Width: 2, Height: 2}, nil })
	s := newSite(t)
	s.serve("/slow", []byte(t.Name()))
	var urls []string
	for n := range 16 {
		urls = append(urls, fmt.Sprint("/slow?", n))
	}
	for _, got := range run(t, s.emitting(imagesAt(urls...)), config{"IMAGES_STORE": t.TempDir(), "IMAGES_CONCURRENCY": 3})[0].Images {
		if got.Width != 2 {
			t.Errorf("%+v", got)
		}
	}
}
