package download

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func addrs(list string) (all []netip.Addr) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParseAddr(text))
	}
	return all
}

func TestIsPrivate(t *testing.T) {
	for list, want := range map[string]bool{
		`127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 100.127.255.255
		0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 198.18.0.1 :: ::1 fe80::1 fe80::1%eth0 fec0::1%eth0 fd00::1 ff02::1
		::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::`: true,
		`192.0.2.1 172.32.0.1 100.128.0.1 100.63.255.255 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1 2002:c000:201::`: false,
	} {
		for _, addr := range addrs(list) {
			if IsPrivate(addr) != want {
				t.Errorf("IsPrivate(%v) = %v", addr, !want)
			}
		}
	}
}

func TestDenyPrivate(t *testing.T) {
	s, c := serveAlways(t, ok), newClient(t, Config{DenyPrivate: true})
	resolveToLoopback(c)
	for _, host := range []string{"127.0.0.1", "[::ffff:7f00:1]", "inside.test"} {
		e := wantFailure(t, c, Request{URL: strings.Replace(s.url, "127.0.0.1", host, 1)}, KindPrivate, "DOWNLOAD_DENY_PRIVATE")
		if e.Temporary() || e.Sent() {
			t.Errorf("%#v", e)
		}
	}
	if s.accepted.Load() != 0 {
		t.Error("the server was contacted")
	}
	c.dialer.resolver.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return addrs("10.0.0.1 192.0.2.1"), nil
	}
	if got, _ := c.dialer.permittedAddrs(t.Context(), "mixed.test"); fmt.Sprint(got) != "[192.0.2.1]" {
		t.Errorf("permitted %v", got)
	}
}

func TestRefusedConnection(t *testing.T) {
	// The local end of an open connection is a port that is ours, yet has no listener.
	held, err := net.Dial("tcp", serve(t, peer.hang).addr)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	e := wantFailure(t, newClient(t, Config{}), Request{Method: "POST", URL: "http://" + held.LocalAddr().String()}, KindRefused, "refused")
	if !e.Temporary() || e.Sent() {
		t.Errorf("%#v", e)
	}
}

func TestALookupWithoutADescriptorIsNotTheHostsFault(t *testing.T) {
	for cause, want := range map[error]bool{syscall.EMFILE: true, syscall.ENFILE: true, syscall.EACCES: false} {
		c := newClient(t, Config{})
		c.dialer.resolver.lookup = (&net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Net: "udp", Err: cause}
		}}).LookupNetIP
		if _, err := c.Do(t.Context(), &Request{URL: "http://shop.test/"}); IsOutOfFiles(err) != want {
			t.Errorf("%v is taken for a lack of descriptors: %v", err, !want)
		}
	}
}

func TestEveryAddressIsTried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newClient(t, Config{}).dialer
		d.dialTCP = func(ctx context.Context, _ netip.Addr, to netip.AddrPort) (net.Conn, error) {
			switch to.Addr().String() {
			case "192.0.2.1":
				<-ctx.Done()
				return nil, ctx.Err()
			case "192.0.2.2":
				return nil, errors.New("no route")
			}
			socket, _ := net.Pipe()
			return socket, nil
		}
		start := time.Now()
		c, err := d.connect(t.Context(), route{}, addrs("192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4"), 80)
		if err != nil || c.remote.String() != "192.0.2.3:80" || time.Since(start) != headStart {
			t.Errorf("%+v, %v after %v", c, err, time.Since(start))
		}
		_, err = d.connect(t.Context(), route{}, addrs("192.0.2.1 192.0.2.1"), 80)
		wantError(t, err, KindTimeout, "30s")
		_, err = d.connect(t.Context(), route{}, addrs("192.0.2.2 192.0.2.2"), 80)
		wantError(t, err, KindConnect, "no route")
	})
}

func TestAlternateFamilies(t *testing.T) {
	got := fmt.Sprint(alternateFamilies(addrs("::a ::b ::c ::ffff:0.0.0.1 0.0.0.2")))
	if got != "[::a 0.0.0.1 ::b 0.0.0.2 ::c]" {
		t.Error(got)
	}
}

// slowResolver takes a second for a lookup, and counts them.
func slowResolver(t *testing.T, size int) (*resolver, *atomic.Int32) {
	r, lookups := newResolver(size, time.Minute), new(atomic.Int32)
	t.Cleanup(r.close)
	r.lookup = func(ctx context.Context, _, host string) ([]netip.Addr, error) {
		lookups.Add(1)
		switch host {
		case "missing":
			return nil, &net.DNSError{IsNotFound: true}
		case "silent":
			<-ctx.Done()
			return nil, ctx.Err()
		}
		time.Sleep(time.Second)
		return addrs("192.0.2.1"), nil
	}
	return r, lookups
}

func TestDNSCache(t *testing.T) {
	for _, c := range []struct {
		size    int
		script  string
		lookups int32
	}{
		{0, "a a", 2},
		{2, "a b a b", 2},
		{2, "a b a c a", 3},
		{2, "a b a c b", 4},
		{2, "a wait a a", 2},
		{2, "missing missing", 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, lookups := slowResolver(t, c.size)
			for name := range strings.FieldsSeq(c.script) {
				if name == "wait" {
					time.Sleep(dnsLifetime)
				} else if _, err := r.resolve(t.Context(), name); err != nil {
					wantError(t, err, KindDNS, "missing was not found")
				}
			}
			if lookups.Load() != c.lookups {
				t.Errorf("%+v: %d lookups", c, lookups.Load())
			}
		})
	}
}

func TestOneLookupServesAllWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, lookups := slowResolver(t, 0)
		brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := r.resolve(brief, "a"); err == nil {
			t.Error("the first caller did not give up")
		}
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() {
				if _, err := r.resolve(t.Context(), "a"); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if lookups.Load() != 1 {
			t.Errorf("%d lookups", lookups.Load())
		}
		_, err := r.resolve(t.Context(), "silent")
		wantError(t, err, KindDNS, "DNS_TIMEOUT")
	})
}
