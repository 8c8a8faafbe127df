package download

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// sized answers with ?size bytes and ?status. It declares their number if given
// ?declare, and breaks off after them if given ?cut.
func sized(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	size, _ := strconv.Atoi(q.Get("size"))
	if q.Has("declare") {
		w.Header().Set("Content-Length", q.Get("declare"))
	}
	if status, err := strconv.Atoi(q.Get("status")); err == nil {
		w.WriteHeader(status)
	}
	_, _ = io.WriteString(w, digits(size))
	w.(http.Flusher).Flush()
	if q.Has("hang") {
		<-r.Context().Done()
	}
	if q.Has("cut") {
		panic(http.ErrAbortHandler)
	}
}

func digits(n int) string { return strings.Repeat("0123456789", n/10+1)[:n] }

func overBothProtocols(t *testing.T, test func(t *testing.T, c *Client, url string)) {
	for name, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2": true} {
		t.Run(name, func(t *testing.T) {
			s := serveTLS(t, sized, nil)
			test(t, newClient(t, Config{HTTP2: http2}), s.URL+"/?")
		})
	}
}

func TestHooksSeeTheWholeBody(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *Client, url string) {
		for _, size := range []int{0, 1, blockSize, blockSize + 1, maxTrustedLength + 1} {
			n := strconv.Itoa(size)
			for query, wantLength := range map[string]int{"size=" + n: -1, "size=" + n + "&declare=" + n: size} {
				var seen []byte
				var grown int
				var length int64
				wantBody(t, c, Request{
					URL: url + query, MaxSize: int64(size),
					OnHeaders: func(_ int, _ http.Header, n int64) error { length = n; return nil },
					OnBytes:   func(b []byte) error { seen = append(seen, b...); return nil },
					Grow:      func(n int) error { grown += n; return nil },
				}, digits(size))
				if string(seen) != digits(size) || grown != size || length != int64(wantLength) {
					t.Errorf("%s: saw %d bytes, grew by %d, length %d", query, len(seen), grown, length)
				}
			}
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func TestHooksStopTheDownload(t *testing.T) {
	stop := errors.New("enough")
	overBothProtocols(t, func(t *testing.T, c *Client, url string) {
		for name, r := range map[string]Request{
			"OnHeaders": {OnHeaders: func(int, http.Header, int64) error { return stop }},
			"OnBytes":   {OnBytes: func([]byte) error { return stop }},
			"Grow":      {Grow: func(int) error { return stop }},
			"Sink":      {Sink: into(writerFunc(func([]byte) (int, error) { return 0, stop }))},
		} {
			r.URL, r.AllowTruncated = url+"size=5&hang", true
			resp, err := c.Do(t.Context(), &r)
			if !errors.Is(err, stop) || is[*Error](err) || resp.Status != http.StatusOK || !resp.Truncated {
				t.Errorf("%s: %+v, %v", name, resp, err)
			}
			if name == "OnBytes" && len(resp.Body) == 0 {
				t.Error("the bytes so far are missing")
			}
			wantBody(t, c, Request{URL: url + "size=3"}, "012")
		}
	})
}

func TestCutBodies(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *Client, url string) {
		for _, query := range []string{"size=5&cut", "size=5&declare=9", "size=5&declare=2000000000"} {
			wantFailure(t, c, Request{URL: url + query}, KindTruncated, "after 5")
			wantFailure(t, c, Request{URL: url + query, Sink: into(io.Discard)}, KindTruncated, "after 5")
			resp := mustDo(t, c, Request{URL: url + query, AllowTruncated: true})
			if string(resp.Body) != "01234" || !resp.Truncated || cap(resp.Body) > 100 {
				t.Errorf("%s: %q in %d bytes, truncated %v", query, resp.Body, cap(resp.Body), resp.Truncated)
			}
		}
	})
}

func TestSinkTakesOnlySuccesses(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *Client, url string) {
		var sink bytes.Buffer
		noMemory := func(int) error { return errors.New("the body was held in memory") }
		wantBody(t, c, Request{URL: url + "size=200000", Sink: into(&sink), Grow: noMemory}, "")
		wantBody(t, c, Request{URL: url + "size=3&status=404", Sink: into(&sink)}, "012")
		if sink.String() != digits(200000) {
			t.Errorf("the sink got %d bytes", sink.Len())
		}
		wantFailure(t, c, Request{URL: url + "size=11", Sink: into(&sink), MaxSinkSize: 10}, KindTooLarge, "limit of 10")
		wantBody(t, c, Request{URL: url + "size=11", Sink: into(&sink), MaxSize: 10}, "")
		wantFailure(t, c, Request{URL: url + "size=11&status=404", Sink: into(&sink), MaxSize: 10}, KindTooLarge, "DOWNLOAD_MAXSIZE")
	})
}

func TestInterruptions(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, c *Client, url string) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := c.Do(ctx, &Request{URL: url + "size=5&hang", AllowTruncated: true, OnBytes: func([]byte) error { cancel(); return nil }})
		if e := wantError(t, err, KindCanceled, ""); !errors.Is(err, context.Canceled) || e.Temporary() || !e.Sent() {
			t.Errorf("%#v", e)
		}
		_, err = c.Do(ctx, &Request{URL: url})
		if wantError(t, err, KindCanceled, "").Sent() {
			t.Error("a request was sent after its cancellation")
		}
		wantFailure(t, c, Request{URL: url + "size=5&hang", Timeout: 50 * time.Millisecond}, KindTimeout, "50ms")
		wantBody(t, c, Request{URL: url + "size=3"}, "012")
	})
}
