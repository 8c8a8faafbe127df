package media_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/rules"
)

func writeRules(t testing.TB, dir, url, pages string) string {
	path := filepath.Join(dir, "spider.yaml")
	if err := os.WriteFile(path, []byte("name: media\nstart_urls: ["+url+"]\npages:"+pages), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRuleSpider(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.serve("/list", []byte(`<li><a href=/one/>1</a><a class=doc href=a.txt></a><a class=doc href=gone></a></li><li><a href=/two/>2</a></li><li><a href=/three/>3</a></li>`))
	s.serve("/one/", []byte(`<img src=../a.png>`))
	s.serve("/two/", []byte(`<img src=/gone>`))
	s.serve("/three/", []byte(`<img src=/a.png><a class=more href=/b.txt></a>`))
	s.serve("/a.png", pngOf(30, 20))
	s.HandleFunc("/gone", http.NotFound)
	file, err := rules.Load(writeRules(t, t.TempDir(), s.url+"/list", `
  list:
    each: li
    fields:
      name: a
      docs: {css: a.doc, type: file, all: true}
    then: {css: a, to: detail}
  detail:
    fields:
      photo: {css: img, type: image, required: true}
      extra: {css: a.more, type: file}
      file_urls: {css: a.more, type: url, all: true}
`))
	if err != nil {
		t.Fatal(err)
	}
	type item struct {
		Name        string
		Docs, Files []skitter.File
		Photo       skitter.Image
		Extra       *skitter.File
	}
	_, _, err = try[item](t, file.Spider(), config{"FILES_STORE": dir})
	if !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), "photo has type image, so set IMAGES_STORE") || s.count("") > 0 {
		t.Errorf("without a store: %v", err)
	}
	items, _, err := try[item](t, file.Spider(), config{"FILES_STORE": dir, "IMAGES_STORE": dir})
	if len(items) != 2 || !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), "photo is required, but its image failed: HTTP 404") {
		t.Fatalf("%+v, %v", items, err)
	}
	for _, got := range items {
		if stored(t, dir, got.Photo.File); got.Name == "1" {
			stored(t, dir, got.Docs[0])
			wantFailed(t, got.Docs[1], "404")
		} else if stored(t, dir, *got.Extra); got.Files[0] != *got.Extra || len(got.Docs) > 0 {
			t.Errorf("%+v", got)
		}
		if got.Photo.Width != 30 || got.Name == "1" && got.Extra != nil {
			t.Errorf("%+v", got)
		}
	}
}
