package media_test

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// A site counts its requests. Any path without a handler is a page.
type site struct {
	*http.ServeMux
	url  string
	mu   sync.Mutex
	hits map[string]int
}

func newSite(t testing.TB) *site {
	s := &site{ServeMux: http.NewServeMux(), hits: map[string]int{}}
	s.serve("/", []byte("<html><p>a page"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hits[r.URL.Path]++
		s.hits[""]++
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) serve(path string, body []byte) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
}

// count returns the requests for a path, or all of them for "".
func (s *site) count(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[path]
}

type spider struct {
	url   string
	pages int
	parse skitter.Callback
}

func (*spider) Name() string { return "media" }

func (*spider) Config() skitter.Config { return skitter.Config{AllowedDomains: []string{"127.0.0.1"}} }

func (s *spider) Start(c *skitter.Start) error {
	for n := range s.pages {
		if err := c.Visit(fmt.Sprint(s.url, "/page/", n), s.Parse); err != nil {
			return err
		}
	}
	return nil
}

func (s *spider) Parse(p *skitter.Page) error { return s.parse(p) }

// emitting returns a spider with one page, which has these items.
func (s *site) emitting(items ...any) *spider {
	return &spider{url: s.url, pages: 1, parse: func(p *skitter.Page) error {
		for _, item := range items {
			p.Emit(item)
		}
		return nil
	}}
}

type goods struct {
	Files  []skitter.File  `json:"files"`
	Images []skitter.Image `json:"images"`
}

func filesAt(urls ...string) (item goods) {
	for _, url := range urls {
		item.Files = append(item.Files, skitter.File{URL: url})
	}
	return item
}

func imagesAt(urls ...string) (item goods) {
	for _, file := range filesAt(urls...).Files {
		item.Images = append(item.Images, skitter.Image{File: file})
	}
	return item
}

type config = map[string]any

func try[Item any](t testing.TB, spider skitter.Spider, settings config, opts ...crawl.Option) ([]Item, *crawl.Result, error) {
	t.Helper()
	var out bytes.Buffer
	opts = append(opts, crawl.Stdout(&out), crawl.Overwrite("-:jsonl"), crawl.LogTo(io.Discard), crawl.Set("FEED_RETRY_DELAY", "1ms"))
	for name, value := range settings {
		opts = append(opts, crawl.Set(name, value))
	}
	result, err := crawl.Run(t.Context(), spider, opts...)
	return decode[Item](t, out.Bytes()), result, err
}

func run(t testing.TB, spider skitter.Spider, settings config, opts ...crawl.Option) []goods {
	t.Helper()
	items, result, err := try[goods](t, spider, settings, opts...)
	if err != nil || len(items) == 0 {
		t.Fatalf("%v: %+v", err, result)
	}
	return items
}

func decode[Item any](t testing.TB, lines []byte) (items []Item) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var item Item
		if err := json.Unmarshal(line, &item); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		items = append(items, item)
	}
	return items
}

func hashed(url string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(url))) }

func checksum(content []byte) string { return fmt.Sprintf("%x", md5.Sum(content)) }

// stored returns a file's content, having checked what the item says of it.
func stored(t testing.TB, dir string, f skitter.File) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, f.Path))
	if err != nil || f.Status != "downloaded" || f.Error != "" || f.Checksum != checksum(content) || f.Size != int64(len(content)) {
		t.Fatalf("%+v has %d bytes: %v", f, len(content), err)
	}
	return content
}

func wantFailed(t testing.TB, f skitter.File, cause string) {
	t.Helper()
	if f.Status != "failed" || !strings.Contains(f.Error, cause) || f.Path != "" || f.Checksum != "" || f.URL == "" {
		t.Errorf("%+v, want a failure with %q", f, cause)
	}
}

// contents lists the files in dir, and any hidden folder.
func contents(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != "." && (!entry.IsDir() || path[0] == '.') {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

var red = color.NRGBA{R: 255, A: 255}

// picture is clear, but for its red top left quarter.
func picture(width, height int) image.Image {
	p := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(p, image.Rect(0, 0, width/2, height/2), image.NewUniform(red), image.Point{}, draw.Src)
	return p
}

func pngOf(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, picture(width, height))
	return out.Bytes()
}
