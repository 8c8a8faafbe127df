package crawl_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

type fates = map[skitter.Fate]int64

func wantFates(t *testing.T, r *crawl.Result, want fates) {
	t.Helper()
	if !maps.Equal(r.Fates, want) {
		t.Errorf("fates are %v, want %v", r.Fates, want)
	}
}

func TestAFailedCallbackKeepsOnlyItsFate(t *testing.T) {
	for name, fail := range map[string]skitter.Callback{
		"out of luck": func(*skitter.Page) error { return errors.New("out of luck") },
		"panic: oh":   func(*skitter.Page) error { panic("oh") },
		"p[":          func(p *skitter.Page) error { p.CSS("html").CSS("p["); return nil },
		"method":      func(p *skitter.Page) error { _ = p.Visit("/x", func(*skitter.Page) error { return nil }); return nil },
	} {
		s := &script{paths: []string{"/good", "/bad"}, parse: func(p *skitter.Page) error {
			_ = emitPath(p)
			p.State.Add("pages", 1)
			if p.Text() != "/bad" {
				return nil
			}
			_ = p.Visit("/never", nil)
			return fail(p)
		}}
		items, result, err := s.run(t)
		if !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: the error is %v", name, err)
		}
		same(t, name, items, []string{`{"p":"/good"}`})
		wantFates(t, result, fates{skitter.FateDone: 1, skitter.FateCallbackError: 1})
	}
}

func TestEveryRequestGetsAFate(t *testing.T) {
	s := &script{paths: []string{"/"}, config: skitter.Config{AllowedDomains: []string{"127.0.0.1"}}}
	s.parse = func(p *skitter.Page) error {
		links := map[string][]string{
			"/":  {"/a", "/a#again", "/to/", "/status/404", "mailto:x@example.com", "file:///etc/hosts", "http://other.invalid/", "http://[", "/status/500"},
			"/a": {"/deep"},
		}
		for _, link := range links[p.Text()] {
			_ = p.Visit(link, nil)
		}
		return nil
	}
	_, result, err := s.run(t, crawl.Set("DEPTH_LIMIT", 1), crawl.Set("MAX_FAILED_SHARE", 1))
	must(t, err)
	wantFates(t, result, fates{
		skitter.FateDone: 2, skitter.FateDuplicate: 1, skitter.FateHTTPError: 2, skitter.FateScheme: 2,
		skitter.FateOffsite: 1, skitter.FateBadURL: 1, skitter.FateDepth: 1,
	})
}

func TestABadItemFailsAlone(t *testing.T) {
	type reading struct{ Value float64 }
	s := &script{paths: []string{"/"}, parse: func(p *skitter.Page) error {
		p.Emit(reading{math.NaN()})
		p.Emit(reading{1})
		p.Emit(product{"a"})
		p.Emit(product{"a"})
		p.Drop(errors.New("no price"))
		return nil
	}}
	items, result, err := s.run(t)
	same(t, "items", items, []string{`{"Value":1}`, `{"sku":"a"}`})
	if result.Invalid != 2 || result.Dropped != 1 || !errors.Is(err, crawl.ErrSpider) {
		t.Errorf("%+v, %v", result, err)
	}
	if problems := fmt.Sprint(result.Problems); !strings.Contains(problems, "reading: field Value") {
		t.Errorf("the problems do not name the type and field: %s", problems)
	}
}

func TestErrbacksSeeTheFailure(t *testing.T) {
	s := &script{paths: []string{"/", "/status/404"}, failed: func(p *skitter.Page) error {
		unwanted, _ := errors.AsType[*skitter.HTTPError](p.Failure)
		p.Emit(map[string]int{"status": unwanted.Response.Status})
		return nil
	}}
	items, result, err := s.run(t)
	must(t, err)
	same(t, "items", items, []string{`{"status":404}`})
	wantFates(t, result, fates{skitter.FateDone: 1, skitter.FateHTTPError: 1})
}

func TestRetryDiscardsThePageAndAsksAgain(t *testing.T) {
	var banned atomic.Int32
	s := &script{paths: []string{"/once", "/always"}, parse: func(p *skitter.Page) error {
		_ = emitPath(p)
		if p.Text() == "/always" || banned.Add(1) == 1 {
			return p.Retry("captcha")
		}
		return nil
	}}
	items, result, err := s.run(t)
	same(t, "items", items, []string{`{"p":"/once"}`})
	wantFates(t, result, fates{skitter.FateDone: 1, skitter.FateFailed: 1})
	if err == nil || !strings.Contains(err.Error(), "captcha (after 2 retries)") {
		t.Errorf("the error is %v", err)
	}
}

func TestFetchCannotDeadlock(t *testing.T) {
	s := &script{paths: []string{"/1", "/2", "/3"}, parse: func(p *skitter.Page) error {
		resp, err := p.Fetch(&skitter.Request{URL: "/to/api" + p.Text()})
		if err == nil {
			p.Emit(map[string]string{"p": resp.Text()})
		}
		return err
	}}
	items, _, err := s.run(t, crawl.Set("CONCURRENT_REQUESTS", 1), crawl.Set("CONCURRENT_REQUESTS_PER_DOMAIN", 1),
		crawl.Set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", 1), crawl.Set("ROBOTSTXT_OBEY", true))
	must(t, err)
	same(t, "items", items, []string{`{"p":"/api/1"}`, `{"p":"/api/2"}`, `{"p":"/api/3"}`})
}

func TestStateOutlivesTheRunAndLosesNoAddition(t *testing.T) {
	s := &script{paths: []string{"/"}}
	s.parse = func(p *skitter.Page) error {
		p.State.Add("pages", 1)
		if p.Text() != "/" {
			return nil
		}
		for i := range 50 {
			_ = p.Visit(fmt.Sprint("/", i), nil)
		}
		var pages int
		_, err := p.State.Get("pages", &pages)
		p.Emit(map[string]int{"pages": pages})
		return err
	}
	dir := t.TempDir()
	for _, want := range []string{`{"pages":1}`, `{"pages":52}`} {
		items, _, err := s.run(t, crawl.Set("JOBDIR", dir), crawl.Again())
		must(t, err)
		same(t, "items", items, []string{want})
	}
}

func TestOrderOfRequests(t *testing.T) {
	tree := map[string][]string{"/": {"/a", "/b"}, "/a": {"/a1"}, "/b": {"/b1"}}
	for want, opt := range map[string]crawl.Option{
		"/ /a /b /a1 /b1": crawl.Set("DEPTH_PRIORITY", 0),
		"/ /a /a1 /b /b1": crawl.Set("DEPTH_PRIORITY", -1),
		"/ /b /b1 /a /a1": crawl.Set("SCHEDULER_ORDER", "lifo"),
	} {
		var order []string
		s := &script{paths: []string{"/"}, parse: func(p *skitter.Page) error {
			order = append(order, p.Text())
			for _, link := range tree[p.Text()] {
				_ = p.Visit(link, nil)
			}
			return nil
		}}
		_, _, err := s.run(t, opt, crawl.Set("CONCURRENT_REQUESTS", 1))
		must(t, err)
		same(t, "order", order, strings.Fields(want))
	}
}

func TestPagesAreReadInTheirCharset(t *testing.T) {
	s := &script{paths: []string{"/"}, base: serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<meta charset=gbk><p>\xbc\xdb\xb8\xf1")
	}))}
	s.parse = func(p *skitter.Page) error {
		p.Emit(map[string]string{"p": p.CSS("p").Text()})
		return nil
	}
	items, _, err := s.run(t)
	must(t, err)
	same(t, "items", items, []string{`{"p":"价格"}`})
}
