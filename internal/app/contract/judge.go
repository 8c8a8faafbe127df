package contract

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/console"
)

// The terms that every kind of contract has.
const (
	termReturns  = "returns"
	termScrapes  = "scrapes"
	termValid    = "valid"
	termRecorded = "recorded"
)

// invalidShown is how many of a contract's invalid items are told of.
const invalidShown = 3

// An attempt is one contract being tried.
type attempt struct {
	skitter.Contract
	result *Result
	visits []*visit // the sample's first

	folder    string
	exchanges []*recordedPage // to record
	pages     []*recordedPage // to replay
	recorded  yield           // what the recording's pages gave then
}

func newAttempt(c skitter.Contract, result *Result, folder string) *attempt {
	return &attempt{Contract: c, result: result, folder: folder}
}

// judge fills in the result, once the crawl has ended with crawlErr.
func (a *attempt) judge(crawlErr error) {
	slices.SortFunc(a.visits, func(a, b *visit) int { return cmp.Compare(a.key, b.key) })
	if a.result.Error == "" && (a.visits == nil || !a.visits[0].ended || crawlErr != nil && slices.ContainsFunc(a.visits, isOpen)) {
		a.result.Error = "the crawl ended before this page"
		if crawlErr != nil {
			a.result.Error = crawlErr.Error()
		}
	}
	if a.result.Error != "" {
		return
	}
	var items []scraped
	invalid := 0
	for _, v := range a.visits {
		items = append(items, v.items...)
		for _, f := range v.failures {
			if f.Term == termValid {
				invalid++
			}
			if f.Term != termValid || invalid <= invalidShown {
				a.result.Failures = append(a.result.Failures, f)
			}
		}
	}
	if invalid > invalidShown {
		a.fail(termValid, "", "and %d more invalid items", invalid-invalidShown)
	}
	a.bound(a.Items, len(items), "item")
	a.bound(a.Requests, len(a.visits[0].requests), "request")
	if len(items) == 0 && len(a.Scrapes) > 0 {
		a.fail(termScrapes, "", "there is no item, so none has %s", strings.Join(a.Scrapes, ", "))
		return
	}
	for _, field := range a.Scrapes {
		a.scrapes(field, items)
	}
}

func isOpen(v *visit) bool { return !v.ended }

func (a *attempt) fail(term, field, format string, args ...any) {
	a.result.Failures = append(a.result.Failures, Failure{Term: term, Field: field, Message: fmt.Sprintf(format, args...)})
}

func (a *attempt) bound(b *skitter.Bounds, n int, noun string) {
	if b == nil || b.Min <= n && n <= b.Max {
		return
	}
	want := fmt.Sprintf("%d to %d", b.Min, b.Max)
	switch b.Max {
	case b.Min:
		want = fmt.Sprint(b.Min)
	case math.MaxInt:
		want = fmt.Sprint("at least ", b.Min)
	}
	a.fail(termReturns, "", "%s, where there should be %s", console.Count(int64(n), noun), want)
}

func (a *attempt) scrapes(field string, items []scraped) {
	empty, state, selector := 0, "missing", ""
	for _, s := range items {
		filled, present := s.filled[field]
		if !filled {
			empty++
		}
		if present {
			state = "empty"
		}
		if s.selectors[field] != "" {
			selector = " (" + s.selectors[field] + ")"
		}
	}
	if empty > 0 {
		a.fail(termScrapes, field, "field %s%s is %s in %d of %s", field, selector, state, empty, console.Count(int64(len(items)), "item"))
	}
}
