package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/job/item"
	"github.com/skitter/skitter/internal/web/weburl"
)

const (
	// MaxPages bounds a [Parser]'s crawl, all of whose output is kept in memory.
	MaxPages  = 10_000
	maxStarts = 1000 // that are searched for the URL
)

// A Page is what a callback made of one response.
type Page struct {
	URL      string            `json:"url"`
	Status   int               `json:"status"`
	Callback string            `json:"callback"`
	Depth    int               `json:"depth"` // 1 for the first
	Items    []json.RawMessage `json:"items"`
	Requests []Link            `json:"requests"`
	Errors   []string          `json:"errors"` // the callback's, and one for each item that was lost

	Response *skitter.Response `json:"-"`
}

// A Link is a request that a page yielded.
type Link struct {
	Method   string `json:"method"`
	URL      string `json:"url"`
	Callback string `json:"callback"`
	Refused  string `json:"refused,omitempty"` // why a crawl would not download it
}

// A Parser runs a spider's callbacks from one request, and notes what they yield.
type Parser struct {
	// Request is the first. Without a CallbackName it gets that of the spider's
	// start request for its URL, or else that of the first start request.
	// Without a URL it is the first start request.
	Request *skitter.Request
	// Depth is how many levels of pages are parsed; 1 follows nothing.
	Depth int
	// Beyond, if set, chooses requests to follow past Depth. Its calls do not overlap.
	Beyond func(*skitter.Request) bool

	mu      sync.Mutex
	pages   []*Page
	byReply map[*skitter.Response]*Page
	refused error
}

// Options make a crawl the parser's.
func (p *Parser) Options() []crawl.Option {
	p.byReply = map[*skitter.Response]*Page{}
	return []crawl.Option{
		crawl.Trial(p.start),
		crawl.Use(skitter.NewSpiderMiddleware("parse", math.MinInt32, func(skitter.Crawler) (*Parser, error) { return p, nil })),
		crawl.On(func(s skitter.ItemScraped) { p.note(s.Response, s.Item, nil) }),
		crawl.On(func(s skitter.ItemDropped) { p.note(s.Response, nil, s.Err) }),
		crawl.On(func(s skitter.ItemError) { p.note(s.Response, nil, s.Err) }),
	}
}

// Pages returns those parsed, by depth, once the crawl has ended. The error is a
// callback that the spider does not have.
func (p *Parser) Pages() ([]*Page, error) {
	slices.SortStableFunc(p.pages, func(a, b *Page) int { return cmp.Or(a.Depth-b.Depth, cmp.Compare(a.URL, b.URL)) })
	return append([]*Page{}, p.pages...), p.refused
}

func (p *Parser) start(c *skitter.Start) error {
	r, binding := p.Request.Clone(), skitter.Bind(c.Crawler().Spider())
	if r.URL == "" {
		first, err := LikeliestStart(c.Context(), c.Crawler(), binding, "")
		if err != nil {
			return err
		}
		r.URL = first.URL
	}
	r = r.Normalized()
	if r.CallbackName == "" {
		start, err := LikeliestStart(c.Context(), c.Crawler(), binding, r.URL)
		if err != nil {
			return err
		}
		if r.CallbackName = start.CallbackName; start.URL == r.URL {
			r.Method, r.Header, r.Body, r.Cookies, r.Session = start.Method, start.Header, start.Body, start.Cookies, start.Session
		}
		if r.Render = cmp.Or(r.Render, start.Render); r.Data == nil {
			r.Data = start.Data
		}
	}
	if names := binding.Callbacks(); !slices.Contains(names, r.CallbackName) {
		p.refused = fmt.Errorf("spider %s has no callback %q%s", c.Crawler().Spider().Name(), r.CallbackName,
			cmp.Or(suggest.Hint(r.CallbackName, names), fmt.Sprintf("; it has %q", names)))
		c.Crawler().Close("shutdown")
		return nil
	}
	r.AllowOffsite = true
	return c.Send(r)
}

// LikeliestStart returns the spider's start request for url, or else its first. For a
// spider that only a queue feeds, it is what a message with url would become.
func LikeliestStart(ctx context.Context, c skitter.Crawler, binding *skitter.Binding, url string) (best *skitter.Request, err error) {
	enough, seen := errors.New("enough"), 0
	err = binding.Start(ctx, c, c.Spider().Start, func(r *skitter.Request) error {
		if seen++; best == nil || r.URL == url {
			best = r
		}
		if r.URL == url || url == "" || seen >= maxStarts {
			return enough
		}
		return nil
	})
	switch callback := c.Config().MessageCallback; {
	case best != nil:
		return best, nil
	case err != nil:
		return nil, err
	case url == "":
		return nil, errors.New("the spider sends no start request; give a URL")
	case callback != "":
		return &skitter.Request{URL: url, CallbackName: callback}, nil
	}
	return nil, errors.New("the spider sends no start request to take a callback from; name one with -c")
}

// Call notes a page's requests, and at the last level keeps them from being sent.
func (p *Parser) Call(page *skitter.Page, next skitter.Callback) error {
	err := next(page)
	_, unwanted := errors.AsType[*skitter.HTTPError](err)
	if _, again := errors.AsType[*skitter.Retry](err); again || unwanted {
		return err
	}
	output := page.Output()
	noted := &Page{
		URL: weburl.Redacted(page.URL), Status: page.Status, Callback: page.Request.CallbackName, Depth: page.Request.Depth + 1,
		Items: []json.RawMessage{}, Requests: []Link{}, Errors: []string{}, Response: page.Response,
	}
	if page.Failure != nil {
		noted.Callback = page.Request.ErrbackName
	}
	if err != nil {
		noted.Errors = append(noted.Errors, err.Error())
	} else {
		for _, r := range output.Requests {
			noted.Requests = append(noted.Requests, Link{r.Method, weburl.Redacted(r.URL), r.CallbackName, refusal(page.Crawler(), r)})
			r.Depth = noted.Depth // a reset would make the levels endless
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pages, p.byReply[page.Response] = append(p.pages, noted), noted
	if noted.Depth >= p.Depth {
		output.Requests = slices.DeleteFunc(output.Requests, func(r *skitter.Request) bool { return p.Beyond == nil || !p.Beyond(r) })
	}
	if len(p.pages) == MaxPages {
		page.Close("parse shows no more pages")
	}
	return err
}

// refusal asks the filters that need no download.
func refusal(c skitter.Crawler, r *skitter.Request) string {
	err := r.Err()
	for _, part := range []any{c.Component("offsite"), c.Spider()} {
		if filter, ok := part.(skitter.RequestFilter); ok && err == nil {
			err = filter.FilterRequest(r)
		}
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func (p *Parser) note(reply *skitter.Response, value any, lost error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	page := p.byReply[reply]
	if page == nil {
		return
	}
	if lost == nil {
		encoded, err := new(item.Encoder).Encode(value)
		if lost = err; err == nil {
			page.Items = append(page.Items, encoded.JSON)
			return
		}
	}
	page.Errors = append(page.Errors, lost.Error())
}
