// Package devtools speaks the Chrome DevTools protocol, over a pipe or a WebSocket.
//
// It knows calls, answers and events, and nothing of what they mean. It connects only
// to the address that it is given. Every call ends: with its answer, with its context,
// or with [ErrGone].
package devtools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
)

// ErrGone is the error of every call once the connection has ended.
var ErrGone = errors.New("the browser went away")

// An Error is the browser's refusal of one call.
type Error struct {
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Params are a call's arguments.
type Params map[string]any

// An Event is a notification from one session.
type Event struct {
	Session Session
	Method  string
	Params  json.RawMessage
}

// A transport carries whole messages. Closing it ends a blocked read or write.
type transport interface {
	read() ([]byte, error)
	write(message []byte) error
	close()
}

// A Conn is a connection to a browser. It is safe for concurrent use.
type Conn struct {
	transport transport
	outbox    chan []byte // so that no caller is stuck writing to a frozen browser
	gone      chan struct{}
	closeOnce sync.Once

	mu        sync.Mutex
	lastID    int64
	calls     map[int64]chan *message
	listeners map[string]func(Event)
}

type message struct {
	ID      int64           `json:"id"`
	Session string          `json:"sessionId"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *Error          `json:"error"`
}

func newConn(t transport) *Conn {
	c := &Conn{
		transport: t, outbox: make(chan []byte), gone: make(chan struct{}),
		calls: map[int64]chan *message{}, listeners: map[string]func(Event){},
	}
	go c.receive()
	go c.send()
	return c
}

// Close ends the connection.
func (c *Conn) Close() {
	c.closeOnce.Do(func() {
		close(c.gone)
		c.transport.close()
	})
}

// Gone is closed when the connection has ended, for whatever reason.
func (c *Conn) Gone() <-chan struct{} { return c.gone }

func (c *Conn) send() {
	for {
		select {
		case data := <-c.outbox:
			if c.transport.write(data) != nil {
				c.Close()
			}
		case <-c.gone:
			return
		}
	}
}

func (c *Conn) receive() {
	defer c.Close()
	for {
		var m message
		data, err := c.transport.read()
		if err != nil || json.Unmarshal(data, &m) != nil {
			return
		}
		c.mu.Lock()
		caller, listener := c.calls[m.ID], c.listeners[m.Session]
		delete(c.calls, m.ID)
		c.mu.Unlock()
		if caller != nil {
			caller <- &m
		} else if m.Method != "" && listener != nil {
			listener(Event{c.Session(m.Session), m.Method, m.Params})
		}
	}
}

// A Session addresses one target, such as a tab.
type Session struct {
	conn *Conn
	id   string
}

// Browser returns the session of the browser itself.
func (c *Conn) Browser() Session { return Session{conn: c} }

// Session returns the session of an attached target.
func (c *Conn) Session(id string) Session { return Session{c, id} }

// Listen passes the session's events to handle, in order, until stop is called.
// The whole connection waits for handle, which must not call the browser.
func (s Session) Listen(handle func(Event)) (stop func()) {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[s.id] = handle
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, s.id)
	}
}

// Call runs a method and decodes its answer into result, unless that is nil. If
// ctx ends first, the error is its cause.
func (s Session) Call(ctx context.Context, method string, params Params, result any) error {
	c, answer := s.conn, make(chan *message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.calls[id] = answer
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, id)
	}()
	data, err := json.Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  Params `json:"params,omitempty"`
	}{id, s.id, method, params})
	if err != nil {
		return err
	}
	for outbox := c.outbox; ; outbox = nil {
		select {
		case outbox <- data:
		case m := <-answer:
			if m.Error != nil {
				return fmt.Errorf("%s: %w", method, m.Error)
			}
			if result == nil {
				return nil
			}
			return json.Unmarshal(m.Result, result)
		case <-c.gone:
			return ErrGone
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
