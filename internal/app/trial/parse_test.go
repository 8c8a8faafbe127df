package trial_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/trial"
)

type linker struct{ base string }

func (*linker) Name() string { return "linker" }

func (l *linker) Start(s *skitter.Start) error { return s.Send(skitter.NewRequest(l.base, l.Parse)) }

func (l *linker) Parse(p *skitter.Page) error {
	if p.Request.Depth == 0 {
		for _, path := range []string{"/open", "/filtered", "/signalled", "/" + strings.Repeat("x", 200)} {
			if err := p.Visit(path, l.Parse); err != nil {
				return err
			}
		}
	}
	return nil
}

// onceFilter refuses one path, and any request that it is asked about twice.
type onceFilter struct{ asked sync.Map }

func (f *onceFilter) FilterRequest(r *skitter.Request) error {
	if _, again := f.asked.LoadOrStore(r.URL, true); again {
		return errors.New("asked twice")
	}
	if strings.HasSuffix(r.URL, "/filtered") {
		return errors.New("not this one")
	}
	return nil
}

func TestParseShowsEveryRefusalThatACrawlWouldMake(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>") }))
	defer site.Close()
	for _, depth := range []int{1, 2} {
		parser := &trial.Parser{Request: &skitter.Request{}, Depth: depth}
		c, err := trial.Trial{Spider: &linker{site.URL}, Options: []crawl.Option{
			crawl.Logger(slog.New(slog.DiscardHandler)), crawl.Set("URLLENGTH_LIMIT", 100), crawl.Set("ROBOTSTXT_OBEY", false),
			crawl.Use(skitter.NewExtension("once", 0, func(skitter.Crawler) (*onceFilter, error) { return &onceFilter{}, nil })),
			crawl.On(func(s skitter.RequestScheduled) {
				if strings.HasSuffix(s.Request.URL, "/signalled") {
					s.Refuse("nor this")
				}
			}),
		}}.Parse(parser)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		pages, err := parser.Pages()
		if err != nil || len(pages) != depth {
			t.Fatalf("depth %d: %d pages, %v", depth, len(pages), err)
		}
		matches := func(link trial.Link, reason string) bool {
			return strings.Contains(link.Refused, reason) && (link.Refused == "") == (reason == "")
		}
		if links := pages[0].Requests; !slices.EqualFunc(links, []string{"", "not this one", "nor this", "URLLENGTH_LIMIT"}, matches) {
			t.Errorf("depth %d: %+v", depth, links)
		}
	}
}
