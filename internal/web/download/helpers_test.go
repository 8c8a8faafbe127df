package download

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func newClient(t testing.TB, cfg Config) *Client {
	t.Helper()
	c, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// server is a loopback listener that counts its connections.
type server struct {
	addr, url      string
	accepted, open atomic.Int32
}

// peer is the server's end of a connection.
type peer struct {
	net.Conn
	in *bufio.Reader
}

// request returns the next request's head, or "" if the client has gone.
func (p peer) request() string {
	var head strings.Builder
	for {
		line, err := p.in.ReadString('\n')
		if err != nil {
			return ""
		}
		head.WriteString(line)
		if line == "\r\n" {
			return head.String()
		}
	}
}

func (p peer) say(text string) bool {
	_, err := io.WriteString(p, text)
	return err == nil
}

// hang waits for the client to go.
func (p peer) hang() { _, _ = io.Copy(io.Discard, p.in) }

func listen(t testing.TB) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func serve(t testing.TB, handle func(peer)) *server { return serveOn(t, listen(t), handle) }

func serveOn(t testing.TB, l net.Listener, handle func(peer)) *server {
	s := &server{addr: l.Addr().String(), url: "http://" + l.Addr().String()}
	var running sync.WaitGroup
	ended := make(chan struct{})
	running.Go(func() {
		for {
			c, err := l.Accept()
			if err != nil {
				return
			}
			s.accepted.Add(1)
			s.open.Add(1)
			handled := make(chan struct{})
			running.Go(func() {
				handle(peer{c, bufio.NewReader(c)})
				close(handled)
			})
			running.Go(func() {
				select {
				case <-handled:
				case <-ended:
				}
				c.Close()
				s.open.Add(-1)
			})
		}
	})
	t.Cleanup(func() {
		l.Close()
		close(ended)
		running.Wait()
	})
	return s
}

// serveOnce answers each connection's first request and hangs up.
func serveOnce(t testing.TB, response string) *server {
	return serve(t, func(p peer) {
		p.request()
		p.say(response)
	})
}

// serveAlways answers every request and keeps the connection.
func serveAlways(t testing.TB, response string) *server {
	return serve(t, func(p peer) {
		for p.request() != "" {
			p.say(response)
		}
	})
}

// serveEndless sends start and then piece, until the client goes.
func serveEndless(t testing.TB, start, piece string, pause time.Duration) *server {
	return serve(t, func(p peer) {
		p.request()
		for sent := p.say(start); sent; sent = p.say(piece) {
			time.Sleep(pause)
		}
	})
}

// echo answers with the request line's target and the body.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for name, values := range r.Header {
		w.Header()["Got-"+name] = values
	}
	w.Header().Set("Got-Host", r.Host)
	_, _ = w.Write(append([]byte(r.RequestURI), body...))
}

func mustDo(t testing.TB, c *Client, r Request) *Response {
	t.Helper()
	resp, err := c.Do(t.Context(), &r)
	if err != nil {
		t.Fatalf("%s: %v", r.URL, err)
	}
	return resp
}

func wantBody(t testing.TB, c *Client, r Request, want string) *Response {
	t.Helper()
	resp := mustDo(t, c, r)
	if !bytes.Equal(resp.Body, []byte(want)) || resp.Truncated {
		t.Fatalf("body %.80q (%d bytes, truncated %v), want %.80q", resp.Body, len(resp.Body), resp.Truncated, want)
	}
	return resp
}

// retryAdvice is what a test may go on to check of an error.
type retryAdvice interface {
	Temporary() bool
	Sent() bool
}

func wantFailure(t testing.TB, c *Client, r Request, kind Kind, mention string) retryAdvice {
	t.Helper()
	_, err := c.Do(t.Context(), &r)
	return wantError(t, err, kind, mention)
}

func wantError(t testing.TB, err error, kind Kind, mention string) retryAdvice {
	t.Helper()
	e, isOurs := errors.AsType[*Error](err)
	if !isOurs || e.Kind != kind || !strings.Contains(e.Error(), mention) {
		t.Fatalf("got %#v (%v), want kind %s mentioning %q", err, err, kind, mention)
	}
	if strings.Contains(e.Error(), "secret") {
		t.Fatalf("the error gives away a secret: %v", err)
	}
	return e
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
