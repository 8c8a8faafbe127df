package realtime

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func describe(method, query, body string) string {
	p, err := readParameters(httptest.NewRecorder(), httptest.NewRequest(method, "/crawl.json?"+query, strings.NewReader(body)))
	if err != nil {
		return err.Error()
	}
	call, err := p.call()
	if err != nil {
		return err.Error()
	}
	text := fmt.Sprintf("start=%v args=%v", call.SpiderStart, call.Args)
	if r := call.Request; r != nil {
		_, unsent := p.Request.Cookies.split(r.URL)
		text += fmt.Sprintf(" headers=%v cookies=%v unsent=%v priority=%d", r.Header, r.Cookies, unsent, r.Priority)
	}
	return text
}

func TestBodiesInTheFormsThatScrapyRTTakes(t *testing.T) {
	const request = `"request": {"url": "http://www.shop.test:81/eu/lamp?a", `
	for fields, want := range map[string]string{
		`"spider_start": "true"`:                   "start=true",
		`"start_requests": 1, "max_requests": "5"`: "start=true",
		`"spider_start": "maybe"`:                  `"maybe" is neither true nor false`,
		`"spider_start": "False"`:                  "'request'",

		`"spider_start": true, "crawl_args": {"zip": 14100}`:           "args=map[zip:14100]",
		`"spider_start": true, "crawl_args": "{\"off\": \"5%25\"}"`:    "args=map[off:5%25]",
		`"spider_start": true, "crawl_args": "%7B%22zip%22%3A%201%7D"`: "args=map[zip:1]",
		`"spider_start": true, "crawl_args": null`:                     "args=map[]",
		`"spider_start": true, "crawl_args": "zip=1"`:                  "crawl_args must be",

		request + `"dont_filter": "True", "priority": "5"}`:          "priority=5",
		request + `"headers": {"a": 1, "b": ["x", "y"], "c": null}}`: "headers=map[A:[1] B:[x y]] ",
		request + `"headers": [["a", "x"], ["A", "y"]]}`:             "headers=map[A:[x y]] ",
		request + `"headers": [["a"]]}`:                              "headers must be",
		request + `"cookies": {"a": "x", "b": 2}}`:                   "cookies=map[a:x b:2] unsent=[]",
		request + `"cookies": [{"a": "x"}]}`:                         "cookies must be",
		request + `"cookies": [{"name": "a", "value": 1, "domain": ".Shop.test", "path": "/eu", "httpOnly": true},
			{"name": "b", "domain": "other.test"}, {"name": "c", "path": "/e"}, {"name": "d", "secure": true}]}`: "cookies=map[a:1] unsent=[b c d]",
	} {
		if got := describe("POST", "", `{"spider_name": "shop", `+fields+`}`); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestArgumentsInAQueryMayBeEncodedTwice(t *testing.T) {
	once := url.QueryEscape(`{"zip":1}`)
	for _, args := range []string{once, url.QueryEscape(once)} {
		if got := describe("GET", "spider_name=shop&spider_start=True&crawl_args="+args, ""); got != "start=true args=map[zip:1]" {
			t.Errorf("%s: %s", args, got)
		}
	}
}
