package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/remote"
)

// A webhook posts each batch as one JSON object.
type webhook struct {
	url     string
	headers map[string]string
	run     Run
	client  *http.Client
}

func newWebhook(src source) *webhook {
	return &webhook{url: src.at(0, src.run.Started), headers: src.Headers, run: src.run, client: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		Timeout:   src.opts.Settings.Duration("FEED_WEBHOOK_TIMEOUT"),
		// Following one would turn the POST into a GET, and lose the items.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (h *webhook) Write(ctx context.Context, batch skitter.FeedBatch) error {
	req, err := h.request(ctx, batch)
	if err != nil {
		return err
	}
	resp, err := h.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL, which may be a secret
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // only to reuse the connection
	switch code := resp.StatusCode; {
	case code/100 == 2:
		return nil
	case code >= 500, code == http.StatusRequestTimeout, code == http.StatusTooEarly, code == http.StatusTooManyRequests:
		return remote.RetryAfter{Err: fmt.Errorf("it answered %s", resp.Status), Wait: retryAfter(resp.Header.Get("Retry-After"))}
	case code/100 == 3:
		return Refusef("it answered %s; give the address that it redirects to", resp.Status)
	case code == http.StatusRequestEntityTooLarge:
		return Refusef("it answered %s to %d items; lower the feed's batch_item_count", resp.Status, len(batch.Items))
	}
	return Refusef("it answered %s to a batch of %d items; check the feed's address and headers", resp.Status, len(batch.Items))
}

func (h *webhook) Close() { h.client.CloseIdleConnections() }

func (h *webhook) request(ctx context.Context, batch skitter.FeedBatch) (*http.Request, error) {
	body := fmt.Appendf(nil, `{"job":%s,"run":%d,"spider":%s,"items":[`, quote(batch.Job), batch.Run, quote(batch.Spider))
	for i, item := range batch.Items {
		if i > 0 {
			body = append(body, ',')
		}
		body = fmt.Appendf(body, `{"id":%s,"type":%s,"item":%s}`, quote(h.run.ItemID(item.ID)), quote(item.Type), item.JSON)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(append(body, "]}"...)))
	if err != nil || req.URL.Host == "" {
		return nil, Refusef("not a valid URL; write it like https://example.com/items")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "skitter")
	for name, value := range h.headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, Refusef("its header %q has a character that HTTP forbids, such as a line break", name)
		}
		req.Header.Set(name, value)
	}
	return req, nil
}

func retryAfter(header string) time.Duration {
	// A number that is out of range comes back as the greatest.
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
