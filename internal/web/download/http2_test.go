package download

import (
	"bytes"
	"crypto/tls"
	"errors"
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
	return serveStreams(t, func(f *http2.Framer, _ int32, stream uint32) error {
		if stream > 1 {
			return second(f, stream)
		}
		answered.Add(1)
		return answerStream(f, stream)
	}), answered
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

// serveStreams passes each HTTP/2 request to handle, with the number of its connection
// from 1. It answers HTTP/1.1 itself.
func serveStreams(t *testing.T, handle func(f *http2.Framer, connection int32, stream uint32) error) string {
	var connections atomic.Int32
	s := serveOn(t, tls.NewListener(listen(t), serveTLS(t, echo, nil).TLS), func(p peer) {
		if start, _ := p.in.Peek(3); string(start) != "PRI" {
			p.request()
			p.say("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
			p.hang()
			return
		}
		connection := connections.Add(1)
		_, err := io.CopyN(io.Discard, p.in, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(p, p.in)
		if err == nil {
			err = framer.WriteSettings()
		}
		for err == nil {
			var frame http2.Frame
			frame, err = framer.ReadFrame()
			if h, isRequest := frame.(*http2.HeadersFrame); isRequest {
				err = handle(framer, connection, h.StreamID)
			}
		}
	})
	return "https://" + s.addr
}

func answerStream(f *http2.Framer, stream uint32) error {
	var block bytes.Buffer
	_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
	return f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true})
}

// As nginx does with keepalive_timeout 0.
func TestHTTP2ServerThatTakesOneStreamAConnection(t *testing.T) {
	var answered atomic.Int32
	url := serveStreams(t, func(f *http2.Framer, _ int32, stream uint32) error {
		if stream > 1 {
			return nil
		}
		answered.Add(1)
		return errors.Join(f.WriteGoAway(1, http2.ErrCodeNo, nil), answerStream(f, 1))
	})
	c := newClient(t, Config{HTTP2: true})
	var done sync.WaitGroup
	for range 8 {
		done.Go(func() {
			for range 5 {
				if _, err := c.Do(t.Context(), &Request{Method: "POST", URL: url}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	done.Wait()
	if answered.Load() != 40 {
		t.Errorf("40 requests were answered %d times", answered.Load())
	}
}

func TestHTTP2StreamsThatAreTurnedAway(t *testing.T) {
	reset := func(code http2.ErrCode) func(*http2.Framer, uint32) error {
		return func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, code) }
	}
	goAway := func(last uint32, code http2.ErrCode) func(*http2.Framer, uint32) error {
		return func(f *http2.Framer, _ uint32) error { return errors.Join(f.WriteGoAway(last, code, nil), io.EOF) }
	}
	for name, c := range map[string]struct {
		method      string
		refuse      func(*http2.Framer, uint32) error
		connections int32 // that refuse
		protocol    string
	}{
		"refused twice":        {"POST", reset(http2.ErrCodeRefusedStream), 2, "HTTP/2.0"},
		"always refused":       {"POST", reset(http2.ErrCodeRefusedStream), 99, "HTTP/1.1"},
		"never begun":          {"POST", goAway(0, http2.ErrCodeNo), 2, "HTTP/2.0"},
		"cut off":              {"GET", goAway(1, http2.ErrCodeNo), 2, "HTTP/2.0"},
		"HTTP/1.1, by reset":   {"POST", reset(http2.ErrCodeHTTP11Required), 1, "HTTP/1.1"},
		"HTTP/1.1, by GOAWAY":  {"POST", goAway(0, http2.ErrCodeHTTP11Required), 1, "HTTP/1.1"},
		"a POST that is begun": {"POST", goAway(1, http2.ErrCodeNo), 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := Request{Method: c.method, URL: serveStreams(t, func(f *http2.Framer, connection int32, stream uint32) error {
				if connection <= c.connections {
					return c.refuse(f, stream)
				}
				return answerStream(f, stream)
			})}
			client := newClient(t, Config{HTTP2: true})
			if c.protocol == "" {
				if !wantFailure(t, client, r, KindLost, "").Sent() {
					t.Error("the server may have acted on it")
				}
				return
			}
			for range 2 {
				if resp := mustDo(t, client, r); resp.Protocol != c.protocol {
					t.Errorf("answered over %s", resp.Protocol)
				}
			}
		})
	}
}
