package download

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func TestHTTP2IsNegotiated(t *testing.T) {
	s := serveTLS(t, echo, nil)
	for offer, want := range map[bool]string{true: "HTTP/2.0", false: "HTTP/1.1"} {
		c := newClient(t, Config{HTTP2: offer})
		for _, target := range []string{"/", "//a/|%2f^?q={%}", "/x?"} {
			resp := wantBody(t, c, Request{
				Method: "POST", URL: s.URL + target, Body: []byte("body"),
				Header: http.Header{"x-a": {"\xff"}, "Host": {"shop.test"}, "Connection": {"keep-alive, TE"}},
			}, target+"body")
			h := resp.Header
			if resp.Protocol != want || resp.TLS == nil || resp.RemoteAddr.String() != s.Listener.Addr().String() ||
				h.Get("Got-X-A") != "\xff" || h.Get("Got-Host") != "shop.test" || h.Get("Got-User-Agent")+h.Get("Got-Accept-Encoding") != "" {
				t.Errorf("%+v", resp)
			}
		}
	}
}

func TestHTTP2SharesAConnection(t *testing.T) {
	const parallel = 8
	var arrived, done sync.WaitGroup
	arrived.Add(parallel)
	var clients sync.Map
	s := serveTLS(t, func(_ http.ResponseWriter, r *http.Request) {
		clients.Store(r.RemoteAddr, true)
		arrived.Done()
		arrived.Wait()
	}, nil)
	c := newClient(t, Config{HTTP2: true})
	for range parallel {
		done.Go(func() {
			if _, err := c.Do(t.Context(), &Request{URL: s.URL}); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	n := 0
	for range clients.Range {
		n++
	}
	if n != 1 {
		t.Errorf("%d connections", n)
	}
	arrived.Add(1)
	s.CloseClientConnections()
	wantBody(t, c, Request{URL: s.URL}, "")
}

func TestHTTP2HeadersAreLimited(t *testing.T) {
	// One huge field breaks the whole connection, and other requests on it deserve a retry.
	for size, kind := range map[int]Kind{100: KindTooLarge, 400 << 10: KindLost} {
		s := serveTLS(t, func(w http.ResponseWriter, _ *http.Request) {
			for range 1 + (400<<10)/size {
				w.Header().Add("X", strings.Repeat("x", size))
			}
		}, nil)
		_, err := newClient(t, Config{HTTP2: true}).Do(t.Context(), &Request{URL: s.URL})
		wantError(t, err, kind, "256 KiB")
	}
}

// serveFrames answers the first request of each connection, and passes later ones to second.
func serveFrames(t *testing.T, second func(*http2.Framer, uint32) error) (url string, answered *atomic.Int32) {
	answered = new(atomic.Int32)
	s := serveOn(t, tls.NewListener(listen(t), serveTLS(t, echo, nil).TLS), func(p peer) {
		_, err := io.CopyN(io.Discard, p.in, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(p, p.in)
		if err == nil {
			err = framer.WriteSettings()
		}
		for err == nil {
			var frame http2.Frame
			frame, err = framer.ReadFrame()
			if h, isRequest := frame.(*http2.HeadersFrame); isRequest && h.StreamID > 1 {
				err = second(framer, h.StreamID)
			} else if isRequest {
				answered.Add(1)
				var block bytes.Buffer
				_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
				err = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true})
			}
		}
	})
	return "https://" + s.addr, answered
}

func TestHTTP2RepeatsAPostOnlyIfItWasTurnedAway(t *testing.T) {
	for name, c := range map[string]struct {
		second   func(*http2.Framer, uint32) error
		repeated bool
	}{
		"refused":    {func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, http2.ErrCodeRefusedStream) }, true},
		"going away": {func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(1, http2.ErrCodeNo, nil) }, true},
		"reset":      {func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, http2.ErrCodeInternal) }, false},
		"hung up":    {func(*http2.Framer, uint32) error { return io.EOF }, false},
	} {
		t.Run(name, func(t *testing.T) {
			url, answered := serveFrames(t, c.second)
			client, post := newClient(t, Config{HTTP2: true}), Request{Method: "POST", URL: url, Body: []byte("x")}
			mustDo(t, client, Request{URL: url})
			if c.repeated {
				mustDo(t, client, post)
			} else if e := wantFailure(t, client, post, KindLost, ""); !e.Sent() || answered.Load() != 1 {
				t.Errorf("sent %v, %d answered", e.Sent(), answered.Load())
			}
		})
	}
}
