package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/capped"
)

const maxLocalPage = 512 << 20

// The formats that a file's name can tell. Anything else is read as HTML.
var formatByExtension = map[string]string{
	".xml": "xml", ".rss": "xml", ".atom": "xml", ".svg": "xml", ".json": "json", ".csv": "csv",
}

// loadPage downloads a URL, or reads a file or, for "-", standard input. If format is
// empty, a file's comes from its extension.
func (a *app) loadPage(ctx context.Context, source, format string, flags *pageFlags) (*skitter.Response, error) {
	return a.loadPageBy(source, format, flags, func(r *skitter.Request) (*skitter.Response, error) {
		return a.download(ctx, r, &flags.spiderFlags)
	})
}

// loadPageBy is loadPage with the function that downloads. That function also gets a file
// that is to be rendered.
func (a *app) loadPageBy(source, format string, flags *pageFlags, download func(*skitter.Request) (*skitter.Response, error)) (*skitter.Response, error) {
	r := flags.request(source)
	if isURL(source) {
		return download(r)
	}
	if source == "-" && r.Render != nil {
		return nil, errors.New("--render needs a URL or a file, not standard input")
	}
	file, err := a.readPage(source, format)
	if err != nil || r.Render == nil {
		return file, err
	}
	r.URL = file.URL
	return download(r)
}

func isURL(source string) bool {
	return strings.Contains(source, "://") || strings.HasPrefix(source, "data:")
}

func (a *app) readPage(source, format string) (*skitter.Response, error) {
	from := a.stdin
	if source != "-" {
		file, err := os.Open(source)
		if err != nil {
			return nil, fmt.Errorf("%w; give a file, a URL with its https://, or - for standard input", err)
		}
		defer file.Close()
		from = file
	}
	body, err := capped.Read(from, source, maxLocalPage)
	if err != nil {
		return nil, err
	}
	if format == "" {
		format = formatByExtension[strings.ToLower(filepath.Ext(source))]
	}
	path, err := filepath.Abs(source)
	page := &skitter.Response{
		URL: (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(), Status: http.StatusOK, Header: http.Header{}, Body: body,
	}
	if format != "" {
		page.Header.Set("Content-Type", "text/"+format)
	}
	return page, err
}
