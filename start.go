package skitter

// Start is what a spider sends its first requests with. [Start.Send] blocks while the
// queue is long, so there may be any number of them.
type Start struct {
	scope
	send func(*Request) error
}

// Visit sends a GET request for url, as [Start.Send] does.
func (c *Start) Visit(url string, callback Callback, opts ...Option) error {
	return c.Send(NewRequest(url, callback, opts...))
}

// Send queues a copy of r, unless the run has seen it. It blocks while the queue is long.
// It fails once the crawl is closing, and the spider should then return that error.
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
