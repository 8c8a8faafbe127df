package middleware_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/skitter/skitter"
)

// tracing marks each attempt, and refuses pages that are gone for legal reasons.
type tracing struct{ spider string }

func (m *tracing) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	r.Header.Set("X-Crawl", m.spider)
	resp, err := next(ctx, r)
	if err == nil && resp.Status == http.StatusUnavailableForLegalReasons {
		return nil, &skitter.Refusal{Fate: "withheld", Reason: "not available here"}
	}
	return resp, err
}

var trace = skitter.NewDownloaderMiddleware("trace", 450, func(c skitter.Crawler) (*tracing, error) {
	return &tracing{spider: c.Spider().Name()}, nil
})

func TestAUsersMiddlewareTakesItsPlaceAmongTheBuiltIns(t *testing.T) {
	s := serve(t, routes{"/": reply(451, "")})
	sp := visiting(s.URL)
	sp.components = []skitter.Component{trace}
	run(t, sp, "RETRY_HTTP_CODES=451").wantFates("withheld=1").wantStats("retry/count=2")
	run(t, sp, "RETRY_HTTP_CODES=451", `DOWNLOADER_MIDDLEWARES={"retry": 440}`).wantFates("withheld=1").wantStats("retry/count=<nil>")
	equal(t, "header", s.asked("/")[0].header.Get("X-Crawl"), "test")
}

func TestASpiderReadsAndSetsCookies(t *testing.T) {
	s := serve(t, routes{"/": ok("", "Set-Cookie: id=1"), "/prices": ok("")})
	sp := visiting(s.URL)
	sp.then = func(p *skitter.Page) error {
		if p.Request.Session != "" {
			return nil
		}
		equal(t, "read", p.Crawler().Cookies("").Cookies(p.URL)[0].Value, "1")
		jar := p.Crawler().Cookies("germany")
		if err := jar.Set(p.URL, &http.Cookie{Name: "currency", Value: "EUR"}); err != nil {
			return err
		}
		return p.Visit("/prices", sp.Parse, skitter.WithSession("germany"))
	}
	run(t, sp).wantFates("done=2")
	equal(t, "sent", s.only(t, "/prices").header.Get("Cookie"), "currency=EUR")
}
