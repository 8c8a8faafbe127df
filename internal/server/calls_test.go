//go:build unix

package server_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestCrawlJSON(t *testing.T) {
	t.Parallel()
	s := serve(t)
	get := "GET /crawl.json?spider_name=shop&callback=product&url=" + s.shop.URL
	s.want(get+"/product/7", "", 200, `{"status":"ok","spider_name":"shop","items":[{"sku":"D-0007"`)
	s.want(get+"/product/7&spider_start=false", "", 200, `"item_scraped_count":1,`)
	s.want(get+"/product/999", "", 502, "HTTP 404")
	s.want(get+"/", "", 502, `"items_dropped":[{"item":null,"exception":`)
	s.want("GET /crawl.json?spider_name=shop&url="+s.shop.URL, "", 200, `"item_scraped_count":40`)
	s.want("GET /crawl.json?spider_name=shop&url="+s.shop.URL+"/product/7", "", 200, `"warnings":["the page was read by listing`)
	s.want("POST /crawl.json", `{"spider_name":"shop","start_requests":true,"max_requests":1}`, 200, "closespider_pagecount")
	s.want("POST /crawl.json", `{"spider_name":"shop","crawl_args":{"password":"x"},"request":{"url":"`+s.shop.URL+
		`/product/2","callback":"product","headers":{"a":"b"},"meta":{"x":1}}}`, 200, "D-0002")
	for body, has := range map[string]string{
		`{}`: "Missing required parameter: 'spider_name'", `{"spider_name":"shop"}`: "'request'", `{`: "Invalid JSON in POST body",
		`{"spider_name":"shop","request":{}}`: "'url' is required", `{"spider_name":"shop","request":{"uri":""}}`: "unknown field",
		`{"spider_name":"shop","request":{"url":"file://` + s.dir + `/skitter.yaml"}}`:       "http or https",
		`{"spider_name":"shop","request":{"url":"` + s.shop.URL + `","callback":"prodcut"}}`: "Invalid spider callback",
		`{"spider_name":"shop","spider_start":true,"crawl_args":{"bse":1}}`:                  "no argument",
	} {
		s.want("POST /crawl.json", body, 400, has)
	}
	s.want("GET /crawl.json?spider_name=none&spider_start=true", "", 404, "Spider not found: none")
	s.want("PUT /crawl.json", "", 405, "")
}

func TestCallsShareLimitsAndStopWithTheirCallers(t *testing.T) {
	t.Parallel()
	s := serve(t, "--max-calls", "5", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=2", "-s", "ROBOTSTXT_OBEY=false")
	s.shop.served.Store(products)
	s.shop.held.Store(true)
	path := "/crawl.json?spider_name=shop&callback=product&url=" + s.shop.URL + "/product/1"
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	refused := make(chan bool, 6)
	go together(6, func() {
		r, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
		if response, err := s.client.Do(r); err == nil {
			response.Body.Close()
			refused <- response.StatusCode == http.StatusTooManyRequests
		}
	})
	if !<-refused {
		t.Fatal("the sixth call was not refused")
	}
	until(t, "the shop is asked", func() bool { return s.shop.waiting.Load() >= 2 })
	time.Sleep(200 * time.Millisecond)
	if n := s.shop.total.Load(); n != 2 {
		t.Errorf("five calls have %d requests at the shop; want 2", n)
	}
	leave()
	until(t, "the crawls have stopped", func() bool { return s.shop.waiting.Load() == 0 })
	s.shop.held.Store(false)
	until(t, "a call is answered", func() bool { _, _, body := s.send("GET "+path, ""); return strings.Contains(body, "D-0001") })
}

func TestACallTimesOut(t *testing.T) {
	t.Parallel()
	s := serve(t, "--call-timeout", "300ms")
	s.shop.held.Store(true)
	s.want("GET /crawl.json?spider_name=shop&spider_start=true", "", 504, "did not end within")
}
