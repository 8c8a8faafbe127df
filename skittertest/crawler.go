package skittertest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/skitter/skitter"
)

// A crawler wraps a real one that is never run, and replaces its network and job with
// maps.
type crawler struct {
	skitter.Crawler

	mu     sync.Mutex
	served map[string]*skitter.Response
	state  map[string]json.RawMessage
	sent   []*skitter.Request
}

func newCrawler() *crawler {
	return &crawler{served: map[string]*skitter.Response{}, state: map[string]json.RawMessage{}}
}

func (c *crawler) serve(responses []*skitter.Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resp := range responses {
		c.served[(&skitter.Request{URL: resp.URL}).Normalized().URL] = resp
	}
}

func (c *crawler) Fetch(_ context.Context, r *skitter.Request) (*skitter.Response, error) {
	r = r.Normalized()
	if r.Err() != nil {
		return nil, r.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.served[r.URL] == nil {
		return nil, fmt.Errorf("skittertest has no network; give Serve a response for %s", r.URL)
	}
	resp := answer(r, c.served[r.URL])
	if !r.Accepts(resp.Status) {
		return resp, &skitter.HTTPError{Response: resp}
	}
	return resp, nil
}

func (c *crawler) Send(r *skitter.Request) error {
	r, err := skitter.Bind(c.Spider()).Prepare(r)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, r)
	return nil
}

func (c *crawler) takeSent() []*skitter.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	sent := c.sent
	c.sent = nil
	return sent
}

// Close only records the reason, in the stat where a finished crawl has it.
func (c *crawler) Close(reason string) { c.Stats().Set("finish_reason", reason) }

func (c *crawler) State(key string) (json.RawMessage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state[key], nil
}

func (c *crawler) StateUnder(prefix string) (map[string]json.RawMessage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := maps.Clone(c.state)
	maps.DeleteFunc(values, func(key string, _ json.RawMessage) bool { return !strings.HasPrefix(key, prefix) })
	return values, nil
}

func (c *crawler) commit(changes []skitter.StateChange) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := maps.Clone(c.state)
	for _, change := range changes {
		if state[change.Key], err = change.Apply(state[change.Key]); err != nil {
			return err
		}
	}
	c.state = state
	return nil
}

func (c *crawler) SendOnce(_ string, r *skitter.Request) error { return c.Send(r) }
func (*crawler) Sync() error                                   { return nil }
