package kafka

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// hopCost is how much each followed link lowers a request's priority.
const hopCost = 10

// A visit is one page of a crawl.
type visit struct {
	order
	Link string `json:"link"`
	Hops int    `json:"hops,omitempty"`
}

func (v *visit) priority() int { return v.Priority - hopCost*v.Hops }

func (v *visit) domain() string {
	host := weburl.Host(v.Link)
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return domain
	}
	return host
}

// crawled is Scrapy Cluster's message for a page.
type crawled struct {
	crawlID
	Attrs           json.RawMessage `json:"attrs"`
	URL             string          `json:"url"`
	ResponseURL     string          `json:"response_url"`
	StatusCode      int             `json:"status_code"`
	StatusMessage   string          `json:"status_msg"`
	RequestHeaders  http.Header     `json:"request_headers"`
	ResponseHeaders http.Header     `json:"response_headers"`
	Body            string          `json:"body"`
	Encoding        string          `json:"encoding"`
	Links           []crawledLink   `json:"links"`
	Timestamp       string          `json:"timestamp"`
}

type crawledLink struct {
	URL  string `json:"url"`
	Text string `json:"text"`
}

// Admit is the step that queues a page and counts it. The page that found the link cannot
// count it, because it never learns whether the link was a duplicate.
func (s *link) Admit(p *skitter.Page) error {
	var v visit
	if err := p.Data(&v); err != nil {
		return err
	}
	switch fate, err := endOf(p.Crawler(), v.crawlID); {
	case err != nil:
		return err
	case fate != "":
		return ended(fate)
	}
	if err := s.reserve(p, &v); err != nil {
		return err
	}
	r := skitter.NewRequest(v.Link, s.Page, skitter.WithErrback(s.Failed), skitter.WithData(v), skitter.WithPriority(v.priority()), skitter.DontFilter())
	r.Session, r.Referer, r.AllowAnyStatus, r.ResetDepth = v.key(""), p.Request.Referer, true, true
	r.ReferrerPolicy = p.Request.ReferrerPolicy
	if v.UserAgent != "" {
		r.Header = http.Header{"User-Agent": {v.UserAgent}}
	}
	v.count(p, queuedKey, 1)
	if v.Hops > 0 {
		return p.Send(r)
	}
	r.Cookies, _ = v.cookies() // checked on arrival; the crawl's jar has them from now on
	return errors.Join(p.Send(r), oversee(p, &v.order))
}

// reserve counts a page against domain_max_pages, and fails if the domain has had its
// share.
func (s *link) reserve(p *skitter.Page, v *visit) error {
	if v.DomainMaxPages == 0 {
		return nil
	}
	key := v.key(pagesKey + v.domain())
	var taken int64
	if _, err := p.State.Get(key, &taken); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	taken = max(taken, s.reserved[key])
	if taken >= v.DomainMaxPages {
		return &skitter.Refusal{Fate: skitter.FateIgnored, Reason: fmt.Sprintf("%s is over domain_max_pages", weburl.Redacted(v.Link))}
	}
	s.reserved[key] = taken + 1
	p.State.Add(key, 1)
	return nil
}

// Page reports a response of any status, and follows its links.
func (s *link) Page(p *skitter.Page) error {
	var v visit
	if err := p.Data(&v); err != nil {
		return err
	}
	v.count(p, doneKey, -1)
	if fate, err := endOf(p.Crawler(), v.crawlID); err != nil || fate != "" {
		return err // it was in flight, and was counted as purged
	}
	item := describe(p, &v)
	item.Encoding = p.Charset()
	if s.Base64 {
		item.Body = base64.StdEncoding.EncodeToString(p.Body)
	} else {
		item.Body = p.Text()
	}
	p.Emit(item)
	if v.Hops == v.MaxDepth || p.Format() != "html" {
		return nil
	}
	extractor, _ := v.extractor() // checked on arrival
	links, err := extractor.Extract(p.Response)
	start := string(weburl.AppendCanonical(nil, v.URL))
	for _, found := range links {
		item.Links = append(item.Links, crawledLink{found.URL, found.Text})
		if string(weburl.AppendCanonical(nil, found.URL)) == start {
			continue
		}
		next := visit{order: v.order, Link: found.URL, Hops: v.Hops + 1}
		r := step("Admit", admitPriority+v.MaxDepth-next.Hops, "link", next)
		r.URL = found.URL // for the seen set, in which each crawl's session has its own
		err = errors.Join(err, p.Send(r))
	}
	return err
}

// Failed reports a page that got no response, with the status 0.
func (*link) Failed(p *skitter.Page) error {
	var v visit
	if err := p.Data(&v); err != nil {
		return err
	}
	v.count(p, doneKey, -1)
	fate, err := endOf(p.Crawler(), v.crawlID)
	if fate == "" {
		item := describe(p, &v)
		item.StatusMessage = p.Failure.Error()
		p.Emit(item)
	}
	return err
}

func describe(p *skitter.Page, v *visit) *crawled {
	sent := p.Request.Header.Clone()
	sent.Del("Authorization") // it may be the operator's secret, and not the sender's
	sent.Del("Proxy-Authorization")
	return &crawled{
		crawlID: v.crawlID, Attrs: v.Attrs, URL: weburl.WithoutCredentials(v.Link), ResponseURL: weburl.WithoutCredentials(p.URL),
		StatusCode: p.Status, StatusMessage: http.StatusText(p.Status), RequestHeaders: sent, ResponseHeaders: p.Header,
		Links: []crawledLink{}, Timestamp: time.Now().UTC().Format("2006-01-02T15:04:05.000000"),
	}
}
