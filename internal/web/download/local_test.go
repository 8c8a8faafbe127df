package download

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"
)

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func TestFiles(t *testing.T) {
	c, path := newClient(t, Config{}), writeFile(t, "100% né.HTML", "<h1>")
	if resp := wantBody(t, c, Request{URL: fileURL(path) + "?q#f"}, "<h1>"); resp.Header.Get("Content-Type") != "text/html" {
		t.Error(resp.Header)
	}
	wantBody(t, c, Request{Method: "HEAD", URL: fileURL(path)}, "")
	wantFailure(t, c, Request{URL: fileURL(path), MaxSize: 3}, KindTooLarge, "DOWNLOAD_MAXSIZE")
	wantFailure(t, c, Request{URL: fileURL(path + "x")}, KindFile, "HTMLx")
	wantFailure(t, c, Request{URL: fileURL(filepath.Dir(path))}, KindFile, "not a regular file")
	wantFailure(t, c, Request{URL: "file://page.html"}, KindFile, "absolute path")
	wantFailure(t, c, Request{URL: "file:////share/page.html"}, KindFile, "no host")
}

func TestDataURLs(t *testing.T) {
	c := newClient(t, Config{})
	for url, want := range map[string][2]string{
		"data:,a%20b%zz%4?q%41#f":         {"text/plain;charset=US-ASCII", "a b%zz%4?qA"},
		"data:text/html,<h1>a,b":          {"text/html", "<h1>a,b"},
		"data:;charset=utf-8;base64,w6k=": {"text/plain;charset=utf-8", "é"},
		"data:image/png; BASE64,b 2%0As":  {"image/png", "ok"},
		"data:,":                          {"text/plain;charset=US-ASCII", ""},
	} {
		if got := wantBody(t, c, Request{URL: url}, want[1]).Header.Get("Content-Type"); got != want[0] {
			t.Errorf("%s has the type %q", url, got)
		}
	}
	wantFailure(t, c, Request{URL: "data:text/html"}, KindInvalid, "comma")
	wantFailure(t, c, Request{URL: "data:;base64,*"}, KindInvalid, "base64")
}
