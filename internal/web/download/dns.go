package download

import (
	"container/list"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// dnsLifetime is used in place of the records' TTL, which the system does not report.
const dnsLifetime = 5 * time.Minute

// resolver caches the addresses of the names used most recently. Failures are
// not cached.
type resolver struct {
	size    int
	timeout time.Duration
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)

	ctx     context.Context // a lookup outlives a caller who gives up: others may wait on it
	cancel  context.CancelFunc
	lookups sync.WaitGroup

	mu     sync.Mutex
	byName map[string]*resolution // cached or in flight
	recent list.List              // the cached ones, least recently used first
}

type resolution struct {
	name    string
	done    chan struct{} // closed once addrs and err are set
	addrs   []netip.Addr
	err     error
	expires time.Time
	cached  *list.Element
}

func newResolver(size int, timeout time.Duration) *resolver {
	r := &resolver{size: size, timeout: timeout, lookup: net.DefaultResolver.LookupNetIP, byName: map[string]*resolution{}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

func (r *resolver) close() {
	r.mu.Lock()
	r.cancel()
	r.mu.Unlock()
	r.lookups.Wait()
}

// resolve returns at least one address, in a slice that must not be changed.
func (r *resolver) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}, nil
	}
	res, err := r.find(host)
	if err != nil {
		return nil, err
	}
	select {
	case <-res.done:
		return res.addrs, res.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *resolver) find(name string) (*resolution, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return nil, errorf(KindCanceled, "the downloader is closed")
	}
	if res := r.byName[name]; res != nil {
		if res.cached == nil {
			return res, nil
		}
		if time.Now().Before(res.expires) {
			r.recent.MoveToBack(res.cached)
			return res, nil
		}
		r.recent.Remove(res.cached)
	}
	res := &resolution{name: name, done: make(chan struct{})}
	r.byName[name] = res
	r.lookups.Go(func() { r.run(res) })
	return res, nil
}

func (r *resolver) run(res *resolution) {
	defer close(res.done)
	res.addrs, res.err = r.ask(res.name)

	r.mu.Lock()
	defer r.mu.Unlock()
	if res.err != nil {
		delete(r.byName, res.name)
		return
	}
	res.cached, res.expires = r.recent.PushBack(res), time.Now().Add(dnsLifetime)
	if r.recent.Len() > r.size {
		delete(r.byName, r.recent.Remove(r.recent.Front()).(*resolution).name)
	}
}

func (r *resolver) ask(name string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(r.ctx, r.timeout)
	defer cancel()
	addrs, err := r.lookup(ctx, "ip", name)
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil && len(addrs) > 0:
		return alternateFamilies(addrs), nil
	case err == nil || dnsErr != nil && dnsErr.IsNotFound:
		return nil, errorf(KindDNS, "the host %s was not found in DNS; check its spelling", name)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, errorf(KindDNS, "looking up %s took longer than %v; DNS_TIMEOUT sets the limit", name, r.timeout)
	}
	return nil, errorf(KindDNS, "DNS failed: %w", err)
}

// alternateFamilies interleaves IPv4 and IPv6, keeping the order within each,
// so that a network on which one is broken costs a single wasted attempt.
func alternateFamilies(addrs []netip.Addr) []netip.Addr {
	var first, other []netip.Addr
	for _, addr := range addrs {
		addr = addr.Unmap()
		if len(first) == 0 || addr.Is4() == first[0].Is4() {
			first = append(first, addr)
		} else {
			other = append(other, addr)
		}
	}
	for i, addr := range other {
		first = slices.Insert(first, min(2*i+1, len(first)), addr)
	}
	return first
}
