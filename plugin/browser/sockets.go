package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/skitter/skitter/internal/web/devtools"
)

//go:embed sockets.js
var socketsScript string

const (
	// socketBinding and sourceMark are also spelt in sockets.js.
	socketBinding = "__skitterSocket"
	sourceMark    = "#skitter"

	maxSockets = 64   // WebSockets and event sources that one page has open
	maxUnsent  = 1024 // messages that wait for one of them
	// maxSocketMessage keeps a message, once it is escaped, within what the browser takes.
	maxSocketMessage = 16 << 20
	// replyTime is how long after a socket opens, or sends, what it receives counts as loading.
	// Later messages do not, or a page with a ticker would never be done.
	replyTime = 2 * time.Second
)

// A socketMessage passes between sockets.js and a socket, in either direction.
type socketMessage struct {
	ID    int                  `json:"id"`
	Op    string               `json:"op"`   // socket or events to connect; then open, data and close
	Text  string               `json:"text"` // a text message, subprotocol, last event id or reason for closing
	Bytes []byte               `json:"bytes"`
	Code  websocket.StatusCode `json:"code"`

	URL         string   `json:"url,omitempty"`
	Protocols   []string `json:"protocols,omitempty"`
	Credentials bool     `json:"credentials,omitempty"`
}

// A scriptContext is the JavaScript of one document.
type scriptContext struct {
	session devtools.Session
	id      int
}

type socketKey struct {
	scriptContext
	number int
}

// sockets is the state of a page's WebSockets and event sources. The page's lock guards it.
type sockets struct {
	bound    map[devtools.Session]bool
	origins  map[scriptContext]string // as the browser reports them, so a page cannot forge one
	open     map[socketKey]*socket
	received int // bytes
}

// A socket is one WebSocket or event source, which skitter connects on the page's behalf.
type socket struct {
	*page
	key       socketKey
	asked     socketMessage
	origin    string
	outbox    chan socketMessage
	end       context.CancelFunc
	done      chan struct{} // closed once nothing reads the connection
	isOpen    atomic.Bool
	lastSent  atomic.Pointer[time.Time]
	sentClose *socketMessage // if the page has closed it
}

// bind lets a session's scripts reach us. It waits for a page's first socket, because the
// Runtime domain costs time, and sites can notice it.
func (p *page) bind(session devtools.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sockets.bound == nil {
		p.sockets = sockets{bound: map[devtools.Session]bool{}, origins: map[scriptContext]string{}, open: map[socketKey]*socket{}}
	}
	if p.sockets.bound[session] {
		return
	}
	p.sockets.bound[session] = true
	p.pending++
	p.watch.spawn(func() {
		defer p.endLoading()
		_ = callAll(p.watch.ctx, session, call{"Runtime.enable", nil}, call{"Runtime.addBinding", params{"name": socketBinding}}) // it fails only for a frame that has gone
	})
}

// endLoading ends what p.pending counted, and begins the quiet time anew.
func (p *page) endLoading() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending--
	p.messages++
}

// onRuntimeEvent runs in the connection's goroutine.
func (p *page) onRuntimeEvent(event devtools.Event) {
	var got struct {
		ExecutionContextID int
		Payload            string
		Context            struct {
			ID     int
			Origin string
		}
	}
	_ = json.Unmarshal(event.Params, &got) // what is absent matches nothing
	from := scriptContext{event.Session, got.ExecutionContextID}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.sockets.bound[event.Session] {
		return
	}
	var m socketMessage
	switch {
	case event.Method == "Runtime.executionContextCreated":
		p.sockets.origins[scriptContext{event.Session, got.Context.ID}] = got.Context.Origin
	case event.Method != "Runtime.bindingCalled": // one document, or all, has gone
		for key, s := range p.sockets.open {
			if key.scriptContext == from || key.session == from.session && from.id == 0 {
				s.end()
				delete(p.sockets.open, key)
			}
		}
	case json.Unmarshal([]byte(got.Payload), &m) == nil:
		p.takeMessage(socketKey{from, m.ID}, m)
	}
}

// takeMessage acts on a message from the page. The caller holds the page's lock.
func (p *page) takeMessage(key socketKey, m socketMessage) {
	s := p.sockets.open[key]
	switch {
	case s == nil && (m.Op == "socket" || m.Op == "events"):
		p.startSocket(key, m)
	case s == nil:
	case m.Op == "close" && (s.asked.Op == "events" || !s.isOpen.Load()):
		s.end()
	default:
		select {
		case s.outbox <- m:
		default:
			p.watch.fail(&permanentError{fmt.Sprintf("the page has more than %d unsent messages on a WebSocket", maxUnsent)})
		}
	}
}

func (p *page) startSocket(key socketKey, m socketMessage) {
	p.requests++
	if p.requests > maxRequests || len(p.sockets.open) == maxSockets {
		p.watch.fail(&permanentError{fmt.Sprintf("the page opened more than %d WebSockets and event streams at once, or made more than %d requests", maxSockets, maxRequests)})
		return
	}
	ctx, end := context.WithCancel(p.watch.ctx)
	s := &socket{page: p, key: key, asked: m, origin: p.sockets.origins[key.scriptContext], outbox: make(chan socketMessage, maxUnsent), end: end, done: make(chan struct{})}
	if !isWeb(s.origin) {
		s.origin = "null"
	}
	p.sockets.open[key] = s
	p.pending++
	p.watch.spawn(func() { s.run(ctx) })
}

func (s *socket) run(ctx context.Context) {
	relay, about := s.relayWebSocket, &pausedRequest{ResourceType: "WebSocket"}
	if s.asked.Op == "events" {
		relay, about.ResourceType = s.relayEvents, "EventSource"
	}
	last, err := relay(ctx)
	if err != nil {
		last = socketMessage{Code: websocket.StatusAbnormalClosure}
	}
	if err != nil && ctx.Err() == nil {
		about.Request.URL = s.asked.URL
		s.warnMissing(about, err)
	}
	s.end()
	close(s.done)
	last.Op = "close"
	_ = s.deliver(last) // its document may have gone
	if !s.isOpen.Load() {
		s.endLoading()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sockets.open[s.key] == s {
		delete(s.sockets.open, s.key)
	}
}

func (s *socket) opened(protocol string) error {
	s.crawler.Stats().Inc("render/socket_count", 1)
	s.lastSent.Store(new(time.Now()))
	s.isOpen.Store(true)
	defer s.endLoading()
	return s.deliver(socketMessage{Op: "open", Text: protocol})
}

// receive gives the page a message from the server.
func (s *socket) receive(m socketMessage) error {
	s.mu.Lock()
	s.sockets.received += len(m.Text) + len(m.Bytes)
	tooMuch := s.sockets.received > s.maxSize
	if time.Since(*s.lastSent.Load()) < replyTime {
		s.messages++
	}
	s.mu.Unlock()
	if tooMuch {
		return tooLarge("what the page's WebSockets and event streams received")
	}
	m.Op = "data"
	return s.deliver(m)
}

func (s *socket) deliver(m socketMessage) error {
	m.ID = s.key.number
	return s.key.session.Call(s.watch.ctx, "Runtime.callFunctionOn", params{
		"functionDeclaration": `(message) => globalThis[Symbol.for("skitter")](message)`, "executionContextId": s.key.id, "arguments": []params{{"value": m}},
	}, nil)
}
