package middleware

import (
	"context"
	"errors"
	"net/http"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/download"
)

// downloaderStats counts every attempt, those that the cache answers included.
type downloaderStats struct {
	stats               *skitter.Stats
	methods, exceptions *family[string]
	statuses            *family[int]
	hosts               *hostStats
}

func newDownloaderStats(c skitter.Crawler) (*downloaderStats, error) {
	return &downloaderStats{
		stats:      c.Stats(),
		methods:    newFamily[string](c, "downloader/request_method_count/"),
		exceptions: newFamily[string](c, "downloader/exception_type_count/"),
		statuses:   newFamily[int](c, "downloader/response_status_count/"),
		hosts:      newHostStats(c),
	}, nil
}

func (m *downloaderStats) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	m.stats.Inc("downloader/request_count", 1)
	m.methods.inc(r.Method)
	resp, err := next(ctx, r)
	m.stats.Inc("downloader/request_bytes", int64(len(r.Method)+len(r.URL)+headerSize(r.Header)+len(r.Body)))
	if err != nil {
		if kind := failureKind(ctx, err); kind != "" {
			m.stats.Inc("downloader/exception_count", 1)
			m.exceptions.inc(kind)
			m.hosts.failure(r)
		}
		return nil, err
	}
	m.stats.Inc("downloader/response_count", 1)
	m.statuses.inc(resp.Status)
	size := int64(headerSize(resp.Header)+len(resp.Body)) + resp.Streamed
	m.stats.Inc("downloader/response_bytes", size)
	m.hosts.response(r, resp, size)
	return resp, nil
}

func headerSize(header http.Header) (size int) {
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}

// failureKind names err for a stats key, or returns "" if it only redirects or delays the
// request or comes of the crawl's being cut off.
func failureKind(ctx context.Context, err error) string {
	if ctx.Err() != nil || is[*skitter.Retry](err) || is[*skitter.Redirect](err) || is[*skitter.Postpone](err) || is[*skitter.Refusal](err) {
		return ""
	}
	if failure, ok := errors.AsType[*download.Error](err); ok {
		return string(failure.Kind)
	}
	return "other"
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
