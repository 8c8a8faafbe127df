package crawl_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// A wanderer follows every link, and gives an item for each page that has a heading.
type wanderer struct {
	base   string
	config skitter.Config
}

func (*wanderer) Name() string                   { return "wanderer" }
func (w *wanderer) Config() skitter.Config       { return w.config }
func (w *wanderer) Start(c *skitter.Start) error { return c.Visit(w.base+"/", nil) }

func (*wanderer) Parse(p *skitter.Page) error {
	if heading := p.CSS("h1").Text(); heading != "" {
		p.Emit(map[string]string{"url": p.URL, "heading": heading})
	}
	p.Follow(p.CSS("a"), nil)
	return nil
}

func serveHTML(t *testing.T, page func(r *http.Request, n int) string) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("n"))
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, page(r, n))
	}))
}

func wander(t *testing.T, spider skitter.Spider, opts ...crawl.Option) *crawl.Result {
	t.Helper()
	result, err := crawl.Run(t.Context(), spider, append([]crawl.Option{
		crawl.LogTo(io.Discard), crawl.Set("ROBOTSTXT_OBEY", false), crawl.Set("TRAP_PAGE_LIMIT", 20), crawl.Set("CLOSESPIDER_PAGECOUNT", 2000),
	}, opts...)...)
	must(t, err)
	return result
}

func TestATrapIsCutOffAndNamed(t *testing.T) {
	var serial atomic.Int64
	for name, trap := range map[string]func(n int) string{
		"a calendar": func(n int) string {
			return fmt.Sprintf("<p>Month %d<a href='?n=%d'>on</a><a href='?n=%d'>back</a>", n, n+1, n-1)
		},
		"a wiki's tools": func(n int) string {
			return fmt.Sprintf("<meta name=robots content=noindex,nofollow><p>%s<a href='?n=%d'>on</a>", strings.Repeat("word ", n), n+1)
		},
		"repeating paths": func(int) string { return "<h1>Same</h1><a href=about/>a</a><a href=shop/>b</a>" },
		"unknown sessions": func(int) string {
			return fmt.Sprintf("<h1>Same</h1><a href='/trap/?a=1&b=2&visit=%x'>a</a>", serial.Add(1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			base := serveHTML(t, func(r *http.Request, n int) string {
				if strings.HasPrefix(r.URL.Path, "/trap") {
					return trap(n)
				}
				return fmt.Sprintf("<h1>Article %d</h1><a href=/trap/>a</a><a href='/?n=%d'>b</a>", n, min(n+1, 99))
			})
			result := wander(t, &wanderer{base: base})
			if !result.Finished || result.Fates[skitter.FateTrap] == 0 || result.Items < 100 || result.Fates[skitter.FateDone] > 500 {
				t.Fatalf("%s with %d items and the fates %v", result.Reason, result.Items, result.Fates)
			}
			for _, p := range result.Problems {
				deny := regexp.MustCompile(strings.Split(p.Message, "'")[1])
				if !deny.MatchString(p.URL) || deny.MatchString(base+"/?n=5") {
					t.Errorf("for %s the advice is to deny %s", p.URL, deny)
				}
			}
		})
	}
}

func TestAFamilyWithAnyNewsIsNeverCut(t *testing.T) {
	const pages = 150
	for name, page := range map[string]func(n int) string{
		"an item now and then": func(n int) string { return map[bool]string{true: fmt.Sprintf("<h1>%d</h1>", n)}[n%15 == 0] },
		"links to items":       func(n int) string { return fmt.Sprintf("<a href=/item/%d>a</a>", n) },
		"new words":            func(n int) string { return "<h1>Same</h1><p>" + strings.Repeat("word ", n) },
	} {
		t.Run(name, func(t *testing.T) {
			base := serveHTML(t, func(r *http.Request, n int) string {
				if r.URL.Path != "/" {
					return "<h1>" + r.URL.Path
				}
				return page(n) + fmt.Sprintf("<a href='?n=%d'>on</a>", min(n+1, pages))
			})
			if result := wander(t, &wanderer{base: base}); result.Fates[skitter.FateTrap] > 0 || result.Fates[skitter.FateDone] <= pages {
				t.Errorf("the fates are %v", result.Fates)
			}
		})
	}
}

func TestLinksFromAPageWithNewsAreAllFollowed(t *testing.T) {
	base := serveHTML(t, func(r *http.Request, _ int) (page string) {
		for i := 0; r.URL.Path == "/" && i < 100; i++ {
			page += fmt.Sprintf("<a href=/copy/%d>a</a>", i)
		}
		return "<h1>Same</h1>" + page
	})
	if result := wander(t, &wanderer{base: base}); result.Items != 101 {
		t.Errorf("the fates are %v", result.Fates)
	}
}

func TestIgnoredParametersMakeNoPageNew(t *testing.T) {
	var serial, withSession atomic.Int64
	base := serveHTML(t, func(r *http.Request, _ int) string {
		if r.FormValue("PHPSESSID") != "" {
			withSession.Add(1)
		}
		return fmt.Sprintf("<h1>%s</h1><a href='/a?PHPSESSID=%d'>a</a><a href='/b;jsessionid=%[2]d?utm_id=%[2]d'>b</a><a href='/c?View=%[2]d'>c</a>", r.URL.Path, serial.Add(1))
	})
	job := crawl.Set("JOBDIR", filepath.Join(t.TempDir(), "job"))
	wander(t, &wanderer{base, skitter.Config{IgnoreParams: []string{"view"}}}, job, crawl.Set("CLOSESPIDER_PAGECOUNT", 2))
	// The run keeps the parameters that it began with.
	if result := wander(t, &wanderer{base: base}, job); result.Items != 4 || withSession.Load() != 1 {
		t.Errorf("%d items, and %d requests with the session that the site wrote", result.Items, withSession.Load())
	}
}

// caseBlind takes paths that differ only in case for one.
type caseBlind struct{ wanderer }

func (*caseBlind) Fingerprint(r *skitter.Request) skitter.Fingerprint {
	lower := r.Clone()
	lower.URL = strings.ToLower(r.URL)
	return lower.Fingerprint()
}

func TestASpiderMayMakeItsOwnFingerprints(t *testing.T) {
	base := serveHTML(t, func(r *http.Request, _ int) string {
		return "<h1>" + r.URL.Path + "</h1><a href=/a>a</a><a href=/A>a</a>"
	})
	job := crawl.Set("JOBDIR", filepath.Join(t.TempDir(), "job"))
	wander(t, &caseBlind{wanderer{base: base}}, job, crawl.Set("CLOSESPIDER_PAGECOUNT", 1))
	if _, err := crawl.Run(t.Context(), &wanderer{base: base}, job); !errors.Is(err, crawl.ErrUsage) {
		t.Errorf("resuming without the method: %v", err)
	}
	if result := wander(t, &caseBlind{wanderer{base: base}}, job); result.Items != 2 {
		t.Errorf("%d items", result.Items)
	}
}

func TestAHostsBudgetHoldsAcrossARestart(t *testing.T) {
	base := serveHTML(t, func(_ *http.Request, n int) string {
		return fmt.Sprintf("<h1>%d</h1><a href='?n=%d'>a</a><a href='?n=%d'>b</a>", n, 2*n+1, 2*n+2)
	})
	job, budget := crawl.Set("JOBDIR", filepath.Join(t.TempDir(), "job")), crawl.Set("MAX_PAGES_PER_HOST", 30)
	wander(t, &wanderer{base: base}, job, budget, crawl.Set("CLOSESPIDER_PAGECOUNT", 12))
	if result := wander(t, &wanderer{base: base}, job, budget); !result.Finished || result.Items != 30 || result.Fates[skitter.FateHostBudget] != 31 {
		t.Errorf("%d items, and the fates %v", result.Items, result.Fates)
	}
}
