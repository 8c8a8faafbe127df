package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

const maxLocalPage = 512 << 20

// The formats that a file's name can tell. Anything else is read as HTML.
var formatByExtension = map[string]string{
	".xml": "xml", ".rss": "xml", ".atom": "xml", ".svg": "xml", ".json": "json", ".csv": "csv",
}

// loadPage downloads a URL, or reads a file or, for "-", standard input. The format
// of those, unless it is given, comes from the name.
func (a *app) loadPage(ctx context.Context, source, format string) (*skitter.Response, error) {
	if strings.Contains(source, "://") || strings.HasPrefix(source, "data:") {
		return a.download(ctx, &skitter.Request{URL: source})
	}
	from := a.stdin
	if source != "-" {
		file, err := os.Open(source)
		if err != nil {
			return nil, fmt.Errorf("%w; give a file, a URL with its https://, or - for standard input", err)
		}
		defer file.Close()
		from = file
	}
	body, err := io.ReadAll(io.LimitReader(from, maxLocalPage+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxLocalPage {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", source, maxLocalPage>>20)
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

// download fetches one request as a crawl would, under the settings given.
func (a *app) download(ctx context.Context, r *skitter.Request) (*skitter.Response, error) {
	opts, err := a.crawlOptions(map[string]any{"LOG_LEVEL": "WARNING"})
	if err != nil {
		return nil, err
	}
	spider := &onePage{request: r}
	if _, err = crawl.Run(ctx, spider, append(opts, crawl.Trial(spider.Start))...); spider.err != nil {
		return nil, withStatus(statusSpider, spider.err)
	}
	return spider.response, err
}

// onePage is a spider that only fetches.
type onePage struct {
	request  *skitter.Request
	response *skitter.Response
	err      error
}

func (*onePage) Name() string { return "fetch" }

func (s *onePage) Start(c *skitter.Start) error {
	s.response, s.err = c.Fetch(s.request)
	return s.err
}
