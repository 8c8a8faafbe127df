package download

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestWhichConnectionsAreKept(t *testing.T) {
	for response, want := range map[string]int32{
		ok:                                       1,
		chunked + "2\r\nok\r\n0\r\nX: y\r\n\r\n": 1,
		"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 2\r\n\r\nok": 1,
		"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok":                           3,
		"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok":      3,
		ok + "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nforged":                  3,
	} {
		s, c := serveAlways(t, response), newClient(t, Config{})
		for range 3 {
			wantBody(t, c, Request{URL: s.url}, "ok")
		}
		if got := s.accepted.Load(); got != want {
			t.Errorf("%q: %d connections, want %d", response, got, want)
		}
	}
}

func TestAConnectionClosedWhileIdleIsNotUsed(t *testing.T) {
	s, c := serveOnce(t, ok), newClient(t, Config{})
	for _, method := range []string{"GET", "POST", "GET"} {
		wantBody(t, c, Request{Method: method, URL: s.url}, "ok")
		eventually(t, "the server has hung up", func() bool { return s.open.Load() == 0 })
	}
}

func TestOnlySafeRequestsAreSentAgain(t *testing.T) {
	for _, parting := range []string{"", "HTTP/1.1 408 Timeout\r\n\r\n", "left over from the last body"} {
		var posts atomic.Int32
		s := serve(t, func(p peer) {
			for _, answer := range []string{ok, parting} {
				if strings.HasPrefix(p.request(), "POST") {
					posts.Add(1)
				}
				p.say(answer)
			}
		})
		c := newClient(t, Config{})
		wantBody(t, c, Request{URL: s.url}, "ok")
		wantBody(t, c, Request{URL: s.url}, "ok")
		resp, err := c.Do(t.Context(), &Request{Method: "POST", URL: s.url})
		if parting == "" && !wantError(t, err, KindLost, "").Sent() {
			t.Error("the POST was sent, but the error denies it")
		}
		if posts.Load() != 1 || err == nil && resp.Status != http.StatusRequestTimeout {
			t.Errorf("%q: %d POSTs, %+v, %v", parting, posts.Load(), resp, err)
		}
	}
}

// resolveToLoopback makes every name stand for the tests' loopback address.
func resolveToLoopback(c *Client) {
	c.dialer.resolver.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
}

func TestManyHostsHoldFewSockets(t *testing.T) {
	const hosts, workers, maxIdle = 2000, 8, 20
	s, c := serveAlways(t, ok), newClient(t, Config{MaxIdle: maxIdle, DNSCacheSize: 50})
	resolveToLoopback(c)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := w; i < hosts; i += workers {
				url := strings.Replace(s.url, "127.0.0.1", fmt.Sprintf("host%d.test", i), 1)
				if _, err := c.Do(t.Context(), &Request{URL: url}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	eventually(t, "only the idle allowance is open", func() bool { return s.open.Load() == maxIdle })
	if routes, names := len(c.pool.byRoute), len(c.dialer.resolver.byName); routes != maxIdle || names != 50 {
		t.Errorf("%d routes and %d names are remembered", routes, names)
	}
	c.Close()
	eventually(t, "all are closed", func() bool { return s.open.Load() == 0 })
}

func TestIdleConnectionsPerHostAreLimited(t *testing.T) {
	const parallel = 6
	var arrived, done sync.WaitGroup
	arrived.Add(parallel)
	s := serve(t, func(p peer) {
		p.request()
		arrived.Done()
		arrived.Wait()
		p.say(ok)
		p.hang()
	})
	c := newClient(t, Config{MaxIdlePerHost: 2})
	for range parallel {
		done.Go(func() {
			if _, err := c.Do(t.Context(), &Request{URL: s.url}); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	eventually(t, "two are open", func() bool { return s.open.Load() == 2 })
}

func TestIdleConnectionsExpire(t *testing.T) {
	s, c := serveAlways(t, ok), newClient(t, Config{})
	c.pool.timeout = 5 * time.Millisecond
	for range 2 {
		wantBody(t, c, Request{URL: s.url}, "ok")
		eventually(t, "the connection is closed", func() bool { return s.open.Load() == 0 })
	}
}

func TestClosingDuringADownloadLeavesNothingOpen(t *testing.T) {
	s, c := serveAlways(t, ok), newClient(t, Config{})
	wantBody(t, c, Request{URL: s.url, OnBytes: func([]byte) error { c.Close(); return nil }}, "ok")
	eventually(t, "the connection is closed", func() bool { return s.open.Load() == 0 })
}
