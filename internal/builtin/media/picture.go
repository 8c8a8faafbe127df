package media

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // each is a format that image.Decode then reads
	_ "image/png"
	"io"

	_ "golang.org/x/image/bmp" // likewise
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // likewise
)

// A header is what is known of an image before it is decoded.
type header struct {
	size        image.Point // once it is upright
	orientation orientation
	isPlainJPEG bool // upright, and in colours that every reader knows
}

func readHeader(d *draft) (header, error) {
	config, format, err := image.DecodeConfig(d.content())
	if errors.Is(err, image.ErrFormat) {
		return header{}, errors.New("it is not a JPEG, PNG, GIF, WebP or BMP image; download it as a file to keep it as it is")
	} else if err != nil {
		return header{}, fmt.Errorf("the image is damaged: %w", err)
	}
	h := header{orientation: upright}
	if format == "jpeg" {
		h.orientation = readOrientation(bufio.NewReader(d.content()))
		h.isPlainJPEG = h.orientation == upright && config.ColorModel != color.CMYKModel
	}
	h.size = h.orientation.turn(image.Pt(config.Width, config.Height))
	return h, nil
}

// An orientation is Exif's number, 1 to 8, for how a camera was held.
type orientation uint16

const upright orientation = 1

func (o orientation) turn(size image.Point) image.Point {
	if o >= 5 {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// readOrientation looks through a JPEG's segments, as far as its pixels, for Exif's.
func readOrientation(jpeg *bufio.Reader) orientation {
	const app1, startOfScan = 0xffe1, 0xffda
	_, _ = jpeg.Discard(2)
	for {
		var segment struct{ Marker, Length uint16 }
		if binary.Read(jpeg, binary.BigEndian, &segment) != nil || segment.Marker == startOfScan || segment.Length < 2 {
			return upright
		}
		if segment.Marker != app1 {
			_, _ = jpeg.Discard(int(segment.Length) - 2)
			continue
		}
		data, _ := io.ReadAll(io.LimitReader(jpeg, int64(segment.Length)-2))
		if tiff, ok := bytes.CutPrefix(data, []byte("Exif\x00\x00")); ok {
			return orientationIn(tiff)
		}
	}
}

func orientationIn(tiff []byte) orientation {
	const headerSize, entrySize, orientationTag = 8, 12, 0x112
	if len(tiff) < headerSize {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int64(order.Uint32(tiff[4:]))
	if start+2 > int64(len(tiff)) {
		return upright
	}
	count, entries := order.Uint16(tiff[start:]), tiff[start+2:]
	for ; count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		if o := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && 1 <= o && o <= 8 {
			return orientation(o)
		}
	}
	return upright
}

// flatten returns the picture upright and on white. A GIF's may not fill its header's size.
func flatten(picture image.Image, head header) image.Image {
	from, o := picture.Bounds(), head.orientation
	flat := image.NewRGBA(image.Rectangle{Max: head.size})
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	if o == upright {
		draw.Draw(flat, from, picture, from.Min, draw.Over)
		return flat
	}
	w, h := float64(from.Dx()), float64(from.Dy())
	draw.NearestNeighbor.Transform(flat, [...]f64.Aff3{
		2: {-1, 0, w, 0, 1, 0},
		3: {-1, 0, w, 0, -1, h},
		4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, h, 1, 0, 0},
		7: {0, -1, h, -1, 0, w},
		8: {0, 1, 0, -1, 0, w},
	}[o], picture, from, draw.Over, nil)
	return flat
}

// fit returns the size of a thumbnail: in the box, in proportion, and never enlarged.
func fit(size, box image.Point) image.Point {
	scale := min(1, float64(box.X)/float64(size.X), float64(box.Y)/float64(size.Y))
	return image.Pt(max(1, int(float64(size.X)*scale+0.5)), max(1, int(float64(size.Y)*scale+0.5)))
}

// shrink uses Transform because Scale's buffer may be larger than the picture.
func shrink(picture image.Image, size image.Point) image.Image {
	from := picture.Bounds()
	if size == from.Size() {
		return picture
	}
	small := image.NewRGBA(image.Rectangle{Max: size})
	scale := f64.Aff3{float64(size.X) / float64(from.Dx()), 0, 0, 0, float64(size.Y) / float64(from.Dy()), 0}
	draw.BiLinear.Transform(small, scale, picture, from, draw.Src, nil)
	return small
}
