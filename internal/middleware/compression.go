package middleware

import (
	"context"
	"errors"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/download"
	"github.com/skitter/skitter/internal/weburl"
	"github.com/skitter/skitter/settings"
)

var compressionSetting = settings.Definition{Name: "COMPRESSION_ENABLED", Default: true, Help: "Offer gzip, deflate, br and zstd, and undo them."}

// compression asks for compressed bodies and hands on plain ones.
type compression struct {
	crawler  skitter.Crawler
	offer    []string
	warnOnce sync.Once
}

func newCompression(c skitter.Crawler) (*compression, error) {
	if !c.Settings().Bool("COMPRESSION_ENABLED") {
		return nil, skitter.ErrNotConfigured
	}
	return &compression{crawler: c, offer: []string{download.AcceptEncoding}}, nil
}

func (m *compression) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if _, set := r.Header["Accept-Encoding"]; !set {
		r.Header["Accept-Encoding"] = m.offer
	}
	resp, err := next(ctx, r)
	if err != nil || len(resp.Body) == 0 || resp.Header["Content-Encoding"] == nil {
		return resp, err
	}
	body, err := download.Decompress(resp.Header, resp.Body, r.MaxSize)
	if failure, ok := errors.AsType[*download.Error](err); ok && failure.Kind == download.KindTruncated && (r.AllowTruncated || resp.Truncated) {
		resp.Truncated, err = true, nil
		delete(resp.Header, "Content-Encoding")
	}
	if err != nil {
		return nil, err
	}
	resp.Body = body
	if coding := first(resp.Header, "Content-Encoding"); coding != "" {
		m.warnOnce.Do(func() {
			m.crawler.Logger().Warn("a body has an unknown Content-Encoding and is read as it is", "coding", coding, "url", weburl.Redacted(r.URL))
		})
		m.crawler.Stats().Inc("httpcompression/unknown_count", 1)
		return resp, nil
	}
	m.crawler.Stats().Inc("httpcompression/response_count", 1)
	m.crawler.Stats().Inc("httpcompression/response_bytes", int64(len(body)))
	return resp, nil
}
