package skitter

// Start is how a spider sends its first requests. They are pulled lazily, so the
// list may be huge or endless.
type Start struct {
	scope
	send func(*Request) error
}

// Visit sends a GET request for url, as [Start.Send] does.
func (c *Start) Visit(url string, callback Callback, opts ...Option) error {
	return c.Send(NewRequest(url, callback, opts...))
}

// Send queues a copy of r, unless the run has seen it. It blocks while the crawl
// has plenty to do, and fails once the crawl is closing: return that error.
func (c *Start) Send(r *Request) error {
	r, err := c.binding.Prepare(r)
	if err != nil {
		c.fail(err)
		return err
	}
	return c.send(r)
}

// Fetch downloads r now, as [Page.Fetch] does.
func (c *Start) Fetch(r *Request) (*Response, error) { return c.fetch(r) }
