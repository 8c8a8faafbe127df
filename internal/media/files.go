package media

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/download"
)

type files struct{ *pipeline[skitter.File] }

func newFiles(c skitter.Crawler) (files, error) {
	p, err := newPipeline[skitter.File](c, "file")
	if err != nil {
		return files{}, err
	}
	m := files{p}
	m.obtain = m.obtainFile
	return m, nil
}

func (m files) obtainFile(p *skitter.Page, want skitter.File) (got skitter.File, upToDate bool, err error) {
	ext := extensionOf(want.URL)
	path := cmp.Or(want.Path, "full/"+nameOf(want.URL)+ext)
	if old, ok, err := m.store.fresh(p.Context(), path, m.expiry); ok || err != nil {
		return skitter.File{Path: path, Checksum: old.Checksum, Size: old.Size}, ok, err
	}
	d := &draft{store: m.store}
	defer d.discard()
	contentType, err := m.download(p, want.URL, "*/*", d)
	if err != nil {
		return got, false, err
	}
	if neverAPage.MatchString(ext) && strings.HasPrefix(contentType, "text/html") && looksLikeHTML(d) {
		return got, false, fmt.Errorf("the server sent a web page, such as a login form, in place of the %s file", ext)
	}
	return skitter.File{Path: path, Checksum: d.checksum(), Size: d.size}, false, m.store.keep(p.Context(), path, d, contentType)
}

var neverAPage = regexp.MustCompile(`\.(pdf|zip|gz|7z|csv|json|docx|xlsx|pptx|epub|jpe?g|png|gif|webp|mp[34])$`)

func looksLikeHTML(d *draft) bool {
	var start [512]byte
	n, _ := d.content().Read(start[:])
	return strings.HasPrefix(http.DetectContentType(start[:n]), "text/html")
}

// A referrer is the middleware that knows what a page may tell of itself. Servers
// often keep their images from requests without a Referer.
type referrer interface {
	Refer(p *skitter.Page, requests ...*skitter.Request) error
}

// download fetches url into d.
func (m *pipeline[T]) download(p *skitter.Page, url, accept string, d *draft) (contentType string, err error) {
	r := &skitter.Request{URL: url, Header: http.Header{"Accept": {accept}}, Stream: &skitter.Stream{Open: d.begin, MaxSize: m.maxSize}}
	r.AllowOffsite = m.offsite
	if referrer, ok := m.crawler.Component("referer").(referrer); ok {
		if err := referrer.Refer(p, r); err != nil {
			return "", err
		}
	}
	resp, err := p.Fetch(r)
	switch {
	case err != nil:
		return "", m.explain(cmp.Or(errors.Unwrap(err), err)) // the item has the URL already
	case resp.Status != http.StatusOK:
		return "", &skitter.HTTPError{Response: resp}
	case resp.Streamed == 0 || d.size == 0:
		return "", errors.New("the body is empty")
	}
	return resp.Header.Get("Content-Type"), nil
}

// explain names the setting that would let a download through. It keeps only the words
// of an error, which is remembered and may hold a whole response.
func (m *pipeline[T]) explain(err error) error {
	if _, broken := errors.AsType[storeError](err); broken {
		return err
	}
	message := err.Error()
	if refusal, ok := errors.AsType[*skitter.Refusal](err); ok && refusal.Fate == skitter.FateOffsite {
		message += "; add it to them, or set MEDIA_ALLOW_OFFSITE"
	}
	if failure, ok := errors.AsType[*download.Error](err); ok && failure.Kind == download.KindTooLarge && !strings.Contains(message, "sets it") {
		message += "; " + m.prefix + "MAXSIZE sets it"
	}
	return errors.New(message)
}
