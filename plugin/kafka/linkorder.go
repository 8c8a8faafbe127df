package kafka

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/spiders"
)

// maxOrder is small because each link of a crawl carries its order.
const maxOrder = 16 << 10

// A crawlID names a crawl. Without a Crawl it stands for all of an app's.
type crawlID struct {
	App   string `json:"appid"`
	Crawl string `json:"crawlid,omitempty"`
}

// An order is Scrapy Cluster's crawl request.
type order struct {
	crawlID
	URL            string          `json:"url"`
	Spider         string          `json:"spiderid,omitempty"`
	Priority       int             `json:"priority"`
	MaxDepth       int             `json:"maxdepth,omitempty"`
	DomainMaxPages int64           `json:"domain_max_pages,omitempty"`
	AllowedDomains []string        `json:"allowed_domains,omitempty"`
	AllowRegex     []string        `json:"allow_regex,omitempty"`
	DenyRegex      []string        `json:"deny_regex,omitempty"`
	DenyExtensions []string        `json:"deny_extensions,omitzero"`
	Expires        int64           `json:"expires,omitempty"`
	UserAgent      string          `json:"useragent,omitempty"`
	Cookie         string          `json:"cookie,omitempty"`
	Attrs          json.RawMessage `json:"attrs,omitempty"`
}

// An action is Scrapy Cluster's request for info, or to stop.
type action struct {
	crawlID
	Action string `json:"action"`
	UUID   string `json:"uuid"`
	Spider string `json:"spiderid"`
}

// parseOrder returns the step that a message of either kind asks for.
func parseOrder(message string) (*skitter.Request, error) {
	if len(message) > maxOrder {
		return nil, errors.New("it is over 16 KiB")
	}
	message = strings.TrimPrefix(message, "\ufeff")
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(message), &fields); err != nil {
		return nil, errors.New("it is not a JSON object")
	}
	decoder := json.NewDecoder(strings.NewReader(message))
	decoder.DisallowUnknownFields()
	switch {
	case fields["stats"] != nil || fields["domain"] != nil:
		return nil, errors.New("requests for stats and about domains are not supported")
	case fields["action"] != nil:
		var a action
		if err := decoder.Decode(&a); err != nil {
			return nil, explainField(err)
		}
		return step("Act", actionPriority, "", a), a.check()
	}
	o := order{Priority: 1}
	if err := decoder.Decode(&o); err != nil {
		return nil, explainField(err)
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	return step("Admit", admitPriority+o.MaxDepth, "", visit{order: o, Link: o.URL}), nil
}

func explainField(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be that %s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

func (a *action) check() error {
	if a.Action != "info" && a.Action != "stop" {
		return errors.New("action is info or stop")
	}
	shortest := 0
	if a.Action == "stop" {
		shortest = 1
	}
	return cmp.Or(checkLength("uuid", a.UUID, 1, 40), checkLength("appid", a.App, 3, 40), checkLength("crawlid", a.Crawl, shortest, 40), checkSpider(a.Spider))
}

// check also normalises the URL.
func (o *order) check() (err error) {
	if o.URL, err = weburl.Parse(o.URL); err != nil || weburl.Scheme(o.URL) != "http" && weburl.Scheme(o.URL) != "https" {
		return errors.New("url must be an http or https URL")
	}
	o.URL = weburl.WithoutFragment(o.URL)
	switch {
	case o.Priority < 1 || o.Priority > 100:
		return errors.New("priority is 1 to 100")
	case o.MaxDepth < 0 || o.MaxDepth > 3:
		return errors.New("maxdepth is 0 to 3")
	case o.DomainMaxPages < 0 || o.DomainMaxPages > 2000:
		return errors.New("domain_max_pages is 0 to 2000")
	case o.Expires < 0 || o.Expires > 1e11:
		return errors.New("expires is in Unix seconds, or 0 for never")
	case o.Attrs != nil && o.Attrs[0] != '{' && string(o.Attrs) != "null":
		return errors.New("attrs must be an object")
	case !httpguts.ValidHeaderFieldValue(o.UserAgent):
		return errors.New("useragent has a character that HTTP forbids")
	}
	for _, domain := range o.AllowedDomains {
		if _, err := weburl.NormalizeDomain(domain); err != nil {
			return fmt.Errorf("allowed_domains: %w", err)
		}
	}
	_, badPattern := o.extractor()
	_, badCookie := o.cookies()
	return cmp.Or(checkLength("appid", o.App, 3, 40), checkLength("crawlid", o.Crawl, 1, 40), checkSpider(o.Spider),
		checkLength("useragent", o.UserAgent, 0, 1000), checkLength("cookie", o.Cookie, 0, 1000), badPattern, badCookie)
}

func checkLength(field, text string, least, most int) error {
	if n := utf8.RuneCountInString(text); n < least || n > most {
		return fmt.Errorf("%s must have %d to %d characters", field, least, most)
	}
	return nil
}

func checkSpider(name string) error {
	if name != "" && name != linkName {
		return errors.New("spiderid must be link")
	}
	return nil
}

func (o *order) cookies() (map[string]string, error) {
	line := strings.Trim(o.Cookie, "; ")
	if line == "" {
		return nil, nil
	}
	parsed, err := http.ParseCookie(line)
	if err != nil {
		return nil, errors.New("cookie is written like a=1; b=2")
	}
	values := map[string]string{}
	for _, cookie := range parsed {
		values[cookie.Name] = cookie.Value
	}
	return values, nil
}

func (o *order) extractor() (e spiders.LinkExtractor, err error) {
	e = spiders.LinkExtractor{AllowDomains: o.AllowedDomains, DenyExtensions: o.DenyExtensions}
	if e.Allow, err = anyOf(o.AllowRegex); err != nil {
		return e, fmt.Errorf("allow_regex: %w", err)
	}
	if e.Deny, err = anyOf(o.DenyRegex); err != nil {
		return e, fmt.Errorf("deny_regex: %w", err)
	}
	return e, nil
}

func anyOf(patterns []string) (*regexp.Regexp, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	return regexp.Compile("(?:" + strings.Join(patterns, ")|(?:") + ")")
}
