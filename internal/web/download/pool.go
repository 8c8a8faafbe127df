package download

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// idleTimeout is shorter than the time for which routers remember a silent connection.
const idleTimeout = time.Minute

// conn is a connection along a route.
type conn struct {
	route  route
	socket net.Conn
	stream net.Conn // the socket under any layers of TLS
	remote netip.AddrPort
	tls    *tls.ConnectionState
	h2     *http.ClientConn // nil for HTTP/1

	// The pool's lock guards these.
	streams   int // HTTP/2 exchanges under way
	idle      *list.Element
	idleSince time.Time
}

// close drops the socket without TLS's close_notify, whose write could block.
func (c *conn) close() { c.socket.Close() }

// pool keeps connections for reuse. When it is full, the longest idle one goes.
type pool struct {
	maxPerRoute, maxIdle int
	timeout              time.Duration

	mu      sync.Mutex
	byRoute map[route][]*conn // idle HTTP/1 connections, and all HTTP/2 ones
	idle    list.List         // oldest first
	sweeper *time.Timer       // set while a sweep is due
	closed  bool
}

func newPool(maxPerRoute, maxIdle int, timeout time.Duration) *pool {
	return &pool{maxPerRoute: maxPerRoute, maxIdle: maxIdle, timeout: timeout, byRoute: map[route][]*conn{}}
}

// take returns a connection that seems alive, or nil. The caller must release it.
func (p *pool) take(r route, repeatable, allowHTTP2 bool) *conn {
	for {
		p.mu.Lock()
		c := p.claim(r, allowHTTP2)
		p.mu.Unlock()
		if c == nil || c.h2 != nil || seemsAlive(c.socket, repeatable) {
			return c
		}
		c.close()
	}
}

// claim takes the newest idle HTTP/1 connection, or a stream of an HTTP/2 one.
func (p *pool) claim(r route, allowHTTP2 bool) *conn {
	conns := p.byRoute[r]
	for _, c := range slices.Backward(conns) {
		if c.h2 == nil {
			p.remove(c)
			return c
		}
		if allowHTTP2 && p.reserve(c) {
			return c
		}
	}
	return nil
}

func (p *pool) reserve(c *conn) bool {
	if c.h2 == nil || c.h2.Reserve() != nil {
		return false
	}
	c.streams++
	p.markBusy(c)
	return true
}

// share offers a new HTTP/2 connection to other requests, and returns the one
// to use: an earlier one, if several were opened at once.
func (p *pool) share(fresh *conn) *conn {
	p.mu.Lock()
	for _, c := range p.byRoute[fresh.route] {
		if p.reserve(c) {
			p.mu.Unlock()
			fresh.close()
			return c
		}
	}
	defer p.mu.Unlock()
	_ = fresh.h2.Reserve() // if it is dead already, RoundTrip says why
	fresh.streams = 1
	p.byRoute[fresh.route] = append(p.byRoute[fresh.route], fresh)
	return fresh
}

// release ends an exchange's use of c.
func (p *pool) release(c *conn, reusable bool) {
	if surplus := p.put(c, reusable); surplus != nil {
		surplus.close()
	}
}

// put returns the connection that must be closed, if there is one.
func (p *pool) put(c *conn, reusable bool) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.h2 != nil {
		c.streams--
		if c.streams > 0 {
			return nil
		}
		p.remove(c)
		reusable = c.h2.Err() == nil
	}
	if !reusable || p.closed {
		return c
	}
	p.byRoute[c.route] = append(p.byRoute[c.route], c)
	conns := p.byRoute[c.route]
	c.idle, c.idleSince = p.idle.PushBack(c), time.Now()
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(p.timeout, p.sweep)
	}
	switch {
	case len(conns) > p.maxPerRoute:
		return p.remove(conns[slices.IndexFunc(conns, func(c *conn) bool { return c.idle != nil })])
	case p.idle.Len() > p.maxIdle:
		return p.remove(p.idle.Front().Value.(*conn))
	}
	return nil
}

func (p *pool) markBusy(c *conn) {
	if c.idle != nil {
		p.idle.Remove(c.idle)
		c.idle = nil
	}
}

func (p *pool) remove(c *conn) *conn {
	p.markBusy(c)
	conns := slices.DeleteFunc(p.byRoute[c.route], func(other *conn) bool { return other == c })
	if len(conns) == 0 {
		delete(p.byRoute, c.route)
	} else {
		p.byRoute[c.route] = conns
	}
	return c
}

// sweep closes the connections that have been idle too long or, once the pool
// is closed, at all.
func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	for p.idle.Len() > 0 {
		oldest := p.idle.Front().Value.(*conn)
		if left := p.timeout - time.Since(oldest.idleSince); left > 0 && !p.closed {
			p.sweeper = time.AfterFunc(left, p.sweep)
			return
		}
		p.remove(oldest).close()
	}
}

func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.idle.Len() > 0 {
		p.remove(p.idle.Front().Value.(*conn)).close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.sweep()
}
