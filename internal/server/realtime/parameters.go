package realtime

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/worker"
	"github.com/skitter/skitter/internal/web/weburl"
)

type parameters struct {
	Project       string      `json:"project"`
	Spider        string      `json:"spider_name"`
	MaxRequests   json.Number `json:"max_requests"`
	SpiderStart   boolean     `json:"spider_start"`
	StartRequests boolean     `json:"start_requests"`
	Args          arguments   `json:"crawl_args"`
	Request       *request    `json:"request"`
}

// A request has the fields of Scrapy's.
type request struct {
	URL        string                     `json:"url"`
	Callback   string                     `json:"callback"`
	Errback    string                     `json:"errback"`
	Method     string                     `json:"method"`
	Headers    headers                    `json:"headers"`
	Body       string                     `json:"body"`
	Cookies    cookieList                 `json:"cookies"`
	Meta       map[string]json.RawMessage `json:"meta"`
	Keywords   map[string]json.RawMessage `json:"cb_kwargs"`
	Encoding   string                     `json:"encoding"`
	Priority   json.Number                `json:"priority"`
	DontFilter boolean                    `json:"dont_filter"` // ignored: a call's request is never filtered
	Flags      []string                   `json:"flags"`       // ignored: they only label Scrapy's log
}

func readParameters(w http.ResponseWriter, r *http.Request) (p parameters, err error) {
	if r.Method == http.MethodPost {
		err = reply.Decode(w, r, &p)
		if err == nil && p.Spider != "" && p.Request == nil && !p.SpiderStart && !p.StartRequests {
			err = errkind.Invalid.Errorf("Missing required parameter: 'request'")
		}
		return p, err
	}
	get := r.URL.Query().Get
	p = parameters{Project: get("project"), Spider: get("spider_name"), MaxRequests: json.Number(get("max_requests")), Request: &request{
		URL: get("url"), Callback: get("callback"), Errback: get("errback"), Method: get("method"), Body: get("body"), Encoding: get("encoding"),
		Priority: json.Number(get("priority")),
	}}
	for name, flag := range map[string]*boolean{"spider_start": &p.SpiderStart, "start_requests": &p.StartRequests} {
		if flag.parse(get(name)) != nil {
			return p, errkind.Invalid.Errorf("%s is true or false", name)
		}
	}
	if p.Args.parse(get("crawl_args")) != nil {
		return p, errkind.Invalid.Errorf("crawl_args must be a JSON object, URL-encoded")
	}
	for name, into := range map[string]any{
		"headers": &p.Request.Headers, "cookies": &p.Request.Cookies, "meta": &p.Request.Meta, "cb_kwargs": &p.Request.Keywords,
	} {
		if get(name) != "" && json.Unmarshal([]byte(get(name)), into) != nil {
			return p, errkind.Invalid.Errorf("%s must be a JSON object, URL-encoded", name)
		}
	}
	return p, nil
}

func (p parameters) call() (call *worker.Call, err error) {
	call = &worker.Call{Spider: p.Spider, Args: p.Args, SpiderStart: bool(p.SpiderStart || p.StartRequests)}
	if p.Spider == "" {
		return nil, errkind.Invalid.Errorf("Missing required parameter: 'spider_name'")
	}
	call.MaxRequests, err = strconv.Atoi(cmp.Or(string(p.MaxRequests), "0"))
	if err != nil || call.MaxRequests < 0 {
		return nil, errkind.Invalid.Errorf("max_requests must be a whole number, 0 or more")
	}
	if p.Request != nil && p.Request.URL != "" {
		call.Request, err = p.Request.convert()
	} else if !call.SpiderStart {
		err = errkind.Invalid.Errorf("'url' is required if spider_start is not enabled")
	}
	return call, err
}

func (r *request) convert() (*skitter.Request, error) {
	url, err := weburl.Parse(r.URL)
	if scheme := weburl.Scheme(url); err != nil || scheme != "http" && scheme != "https" {
		return nil, errkind.Invalid.Errorf("'url' must be a whole http or https URL")
	}
	out := &skitter.Request{
		URL: url, Method: strings.ToUpper(r.Method), Header: http.Header{}, Body: []byte(r.Body),
		CallbackName: r.Callback, ErrbackName: r.Errback,
	}
	out.Encoding = r.Encoding
	out.Cookies, _ = r.Cookies.split(url)
	maps.Copy(out.Header, r.Headers)
	if out.Priority, err = strconv.Atoi(cmp.Or(string(r.Priority), "0")); err != nil {
		return nil, errkind.Invalid.Errorf("priority must be a whole number")
	}
	// Both are the callback's data here: meta sets no option, such as a proxy.
	if data := map[string]json.RawMessage{}; len(r.Meta)+len(r.Keywords) > 0 {
		maps.Copy(data, r.Meta)
		maps.Copy(data, r.Keywords)
		out.Data, err = json.Marshal(data)
	}
	return out, err
}
