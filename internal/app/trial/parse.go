package trial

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
	maxStarts = 1000 // how many start requests are searched for the URL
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
	// Request is the first request. If it has no URL, the spider's first start request
	// gives one. If it has no CallbackName, it takes that of the start request for its
	// URL, or else of the first start request.
	Request *skitter.Request
	// Depth is how many levels of pages are parsed; 1 follows nothing.
	Depth int
	// Beyond, if set, chooses requests to follow past Depth. Its calls do not overlap.
	Beyond func(*skitter.Request) bool

	binding    *skitter.Binding
	mu         sync.Mutex
	pages      []*Page
	byResponse map[*skitter.Response]*Page
	followed   map[*skitter.Request]*Link
	noCallback error
	firstLoss  error
}

// Parse builds the crawl that p watches. The caller runs it, and then reads [Parser.Pages].
func (t Trial) Parse(p *Parser) (*crawl.Crawler, error) {
	p.byResponse, p.followed = map[*skitter.Response]*Page{}, map[*skitter.Request]*Link{}
	return t.New(p.start,
		crawl.Use(skitter.NewSpiderMiddleware("parse", math.MinInt32, func(skitter.Crawler) (*Parser, error) { return p, nil })),
		crawl.On(func(s skitter.ItemScraped) { p.noteItem(s.Response, s.Item, nil) }),
		crawl.On(func(s skitter.ItemDropped) { p.noteItem(s.Response, nil, s.Err) }),
		crawl.On(func(s skitter.ItemError) { p.noteItem(s.Response, nil, s.Err) }),
		crawl.On(func(s skitter.RequestFinished) { p.noteFate(s.Request, s.Fate, s.Reason) }),
		crawl.On(p.noteDropped),
	)
}

// Pages returns the parsed pages, by depth, once the crawl has ended. It fails if the
// spider does not have the first request's callback.
func (p *Parser) Pages() ([]*Page, error) {
	slices.SortStableFunc(p.pages, func(a, b *Page) int { return cmp.Or(a.Depth-b.Depth, cmp.Compare(a.URL, b.URL)) })
	return append([]*Page{}, p.pages...), p.noCallback
}

// FirstLoss describes the first request that gave no page, or is nil.
func (p *Parser) FirstLoss() error { return p.firstLoss }

func (p *Parser) start(c *skitter.Start) error {
	r, binding := p.Request.Clone(), skitter.Bind(c.Crawler().Spider())
	p.binding = binding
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
		r.CallbackName, r.Render = start.CallbackName, cmp.Or(r.Render, start.Render)
		if start.URL == r.URL {
			r.Method, r.Header, r.Body, r.Cookies, r.Session = start.Method, start.Header, start.Body, start.Cookies, start.Session
		}
		if r.Data == nil {
			r.Data = start.Data
		}
	}
	if names := binding.Callbacks(); !slices.Contains(names, r.CallbackName) {
		p.noCallback = fmt.Errorf("spider %s has no callback %q%s", c.Crawler().Spider().Name(), r.CallbackName,
			cmp.Or(suggest.Hint(r.CallbackName, names), fmt.Sprintf("; it has %q", names)))
		c.Crawler().Close("shutdown")
		return nil
	}
	r.AllowOffsite = true
	return c.Send(r)
}

// LikeliestStart returns the spider's start request for url, or else its first. If the
// spider has no start requests because a queue feeds it, the result is the request that
// a message with url would become.
func LikeliestStart(ctx context.Context, c skitter.Crawler, binding *skitter.Binding, url string) (best *skitter.Request, err error) {
	enough, seen := errors.New("enough"), 0
	err = binding.Start(ctx, c, c.Spider().Start, func(r *skitter.Request) error {
		seen++
		if best == nil || r.URL == url {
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
		Items: []json.RawMessage{}, Errors: []string{}, Response: page.Response,
	}
	if page.Failure != nil {
		noted.Callback = page.Request.ErrbackName
	}
	if err != nil {
		noted.Errors, output.Requests = append(noted.Errors, err.Error()), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pages, p.byResponse[page.Response] = append(p.pages, noted), noted
	yielded := output.Requests
	output.Requests, noted.Requests = nil, make([]Link, len(yielded))
	for i, r := range yielded {
		if prepared, err := p.binding.Prepare(r); err == nil { // a middleware may have made it
			r = prepared
		}
		link := &noted.Requests[i]
		*link = Link{Method: r.Method, URL: weburl.Redacted(r.URL), Callback: r.CallbackName}
		r.Depth = noted.Depth // a reset would make the levels endless
		// A filter may count, so each request is put to it once: here, or when it is queued.
		if noted.Depth < p.Depth || p.Beyond != nil && p.Beyond(r) {
			output.Requests, p.followed[r] = append(output.Requests, r), link
		} else if refusal := page.Crawler().WouldRefuse(r); refusal != nil {
			link.Refused = cmp.Or(refusal.Reason, string(refusal.Fate))
		}
	}
	if len(p.pages) == MaxPages {
		page.Close("parse shows no more pages")
	}
	return err
}

func (p *Parser) noteDropped(s skitter.RequestDropped) {
	p.noteFate(s.Request, s.Fate, s.Reason)
	p.mu.Lock()
	defer p.mu.Unlock()
	if link := p.followed[s.Request]; link != nil && s.Fate != skitter.FateDuplicate {
		link.Refused = cmp.Or(s.Reason, string(s.Fate))
	}
}

func (p *Parser) noteFate(r *skitter.Request, fate skitter.Fate, reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fate != skitter.FateDone && p.firstLoss == nil {
		p.firstLoss = fmt.Errorf("%s: %s", weburl.Redacted(r.URL), cmp.Or(reason, string(fate)))
	}
}

// noteItem adds an item to the page of response, or else the reason why it was lost.
func (p *Parser) noteItem(response *skitter.Response, value any, lost error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	page := p.byResponse[response]
	if page == nil {
		return
	}
	if lost == nil {
		encoded, err := new(item.Encoder).Encode(value)
		if err == nil {
			page.Items = append(page.Items, encoded.JSON)
			return
		}
		lost = err
	}
	page.Errors = append(page.Errors, lost.Error())
}
