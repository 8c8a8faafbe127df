package worker

import (
	"context"
	"fmt"
	"io"
	"sync"
)

// A Caller is a worker that takes calls. It is safe for concurrent use.
type Caller struct {
	*Process

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan *Answer
}

// StartCaller starts a worker whose order has Calls.
func (l Launch) StartCaller(log io.Writer) (c *Caller, err error) {
	c = &Caller{waiting: map[int64]chan *Answer{}}
	c.Process, err = l.start(log, func(e envelope) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if answered := c.waiting[e.ID]; answered != nil {
			answered <- e.Answer
			delete(c.waiting, e.ID)
		}
	})
	return c, err
}

// Call waits for the answer. If ctx ends first, the crawl is stopped.
func (c *Caller) Call(ctx context.Context, call *Call) (*Answer, error) {
	answered := make(chan *Answer, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answered
	c.mu.Unlock()
	_ = c.send(envelope{ID: id, Call: call}) // it fails only for a worker that has left
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		_ = c.send(envelope{ID: id})
		return nil, ctx.Err()
	case <-c.Done():
		status, message := c.Wait()
		return nil, fmt.Errorf("the project's process left with exit status %d; see the server's log. %s", status, message)
	}
}
