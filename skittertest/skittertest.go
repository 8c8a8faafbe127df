// Package skittertest runs a spider's callbacks on strings and saved pages, with
// no network, and returns what they yield.
//
//	spider := &Books{}
//	out, err := skittertest.New(spider).Call(spider.Detail, skittertest.HTML(url, page))
//	books := skittertest.Items[Book](out)
package skittertest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/job/item"
)

// A Harness stands in for one crawl. State and stats are kept from call to call. No
// middleware or pipeline runs, and no request is filtered as a duplicate or as offsite.
type Harness struct {
	crawler *crawler
	binding *skitter.Binding
	err     error
}

// New prepares spider with the arguments and settings in opts. If those are wrong, each
// method that runs the spider returns the error.
func New(spider skitter.Spider, opts ...crawl.Option) *Harness {
	built, err := crawl.New(spider, opts...)
	h := &Harness{err: err, crawler: newCrawler()}
	if err == nil {
		h.crawler.Crawler, h.binding = built, skitter.Bind(spider)
	}
	return h
}

// Serve sets the responses that the spider's Fetch calls get, each for its own URL.
// Fetching any other URL is an error.
func (h *Harness) Serve(responses ...*skitter.Response) *Harness {
	h.crawler.serve(responses)
	return h
}

// Crawler returns what the spider sees, for its stats, state and cookies.
func (h *Harness) Crawler() skitter.Crawler { return h.crawler }

// Start runs the spider's Prepare, if it has one, and its Start, which must end.
// It returns their requests.
func (h *Harness) Start() (requests []*skitter.Request, err error) {
	if h.err != nil {
		return nil, h.err
	}
	run := func(begin func(*skitter.Start) error) error {
		return h.binding.Start(context.Background(), h.crawler, begin, func(r *skitter.Request) error {
			requests = append(requests, r)
			return nil
		})
	}
	if preparer, ok := h.crawler.Spider().(skitter.Preparer); ok {
		if err := run(preparer.Prepare); err != nil {
			return nil, err
		}
	}
	err = run(h.crawler.Spider().Start)
	return requests, err
}

// Call runs callback on resp, as if the page had been requested with opts. It returns an
// error whenever the page would fail in a crawl, as it does for an invalid query; the
// output is then empty. An item that cannot be encoded is moved to the output's Invalid.
func (h *Harness) Call(callback skitter.Callback, resp *skitter.Response, opts ...skitter.Option) (*skitter.Output, error) {
	return h.Answer(skitter.NewRequest(resp.URL, callback, opts...), resp)
}

// Answer is Call for a request that the spider has made, with its data.
func (h *Harness) Answer(r *skitter.Request, resp *skitter.Response) (*skitter.Output, error) {
	return h.call(r, resp, nil)
}

// Fail runs the errback of r, with err as its [skitter.Page.Failure].
func (h *Harness) Fail(r *skitter.Request, err error) (*skitter.Output, error) {
	if r.Errback == nil && r.ErrbackName == "" {
		return &skitter.Output{}, errors.New("the request has no errback")
	}
	resp := &skitter.Response{}
	if status, ok := errors.AsType[*skitter.HTTPError](err); ok {
		resp = status.Response
	}
	return h.call(r, resp, err)
}

func (h *Harness) call(r *skitter.Request, resp *skitter.Response, failure error) (*skitter.Output, error) {
	none := &skitter.Output{}
	if h.err != nil {
		return none, h.err
	}
	r, err := h.binding.Prepare(r)
	if err = cmp.Or(err, r.Err()); err != nil {
		return none, err
	}
	page, err := h.binding.Call(context.Background(), h.crawler, answer(r, resp), failure)
	if err != nil {
		return none, err
	}
	out := page.Output()
	if err := h.crawler.commit(out.State); err != nil {
		return none, err
	}
	encoder := item.Encoder{Key: h.crawler.Config().Key, KeyScope: h.crawler.Config().KeyScope}
	out.Items = slices.DeleteFunc(out.Items, func(value any) bool {
		_, err := encoder.Encode(value)
		if err != nil {
			out.Invalid = append(out.Invalid, err)
		}
		return err != nil
	})
	out.Requests = append(out.Requests, h.crawler.takeSent()...)
	return out, nil
}

// Items returns the items of type T, whether emitted by value or by pointer.
func Items[T any](out *skitter.Output) []T {
	var items []T
	for _, value := range out.Items {
		if direct, ok := value.(T); ok {
			items = append(items, direct)
		} else if pointer, ok := value.(*T); ok {
			items = append(items, *pointer)
		}
	}
	return items
}

// URLs returns those of the output's requests that were not refused, in order.
func URLs(out *skitter.Output) []string {
	var urls []string
	for _, r := range out.Requests {
		if r.Err() == nil {
			urls = append(urls, r.URL)
		}
	}
	return urls
}
