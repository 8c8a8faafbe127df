package checks

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/locate"
	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/selector"
)

// The search for selectors is a courtesy, and so is kept small.
const (
	maxFetches     = 10
	maxSearchTime  = time.Minute
	maxSuggestions = 20
	maxMatches     = 200 // of one page, in which a value is looked for
)

// A Fetcher downloads a page as the crawl would.
type Fetcher func(context.Context, *skitter.Request) (*skitter.Response, error)

// suggest adds to the alarms the selectors that now hold their last good values.
func (w *Watch) suggest(ctx context.Context, fetch Fetcher) {
	ctx, cancel := context.WithTimeout(ctx, maxSearchTime)
	defer cancel()
	pages := map[string]selector.Selection{}
	page := func(r *skitter.Request) selector.Selection {
		if _, tried := pages[r.URL]; !tried && len(pages) < maxFetches {
			pages[r.URL] = selector.Selection{}
			if resp, err := fetch(ctx, r); err == nil && resp.Format() != "json" {
				pages[r.URL] = resp.Root()
			}
		}
		return pages[r.URL]
	}
	for i := range min(len(w.record.Alarms), maxSuggestions) {
		a := &w.record.Alarms[i]
		if of := w.tally.types[a.Type]; a.Source == "" && of != nil && of.byName[a.Field] != nil && ctx.Err() == nil {
			if a.Suggestion = of.byName[a.Field].relocate(w.record.Baseline.Samples[a.Type], page); a.Suggestion != "" {
				a.Message += "; its last good values are now at " + a.Suggestion
			}
		}
	}
}

// relocate returns the selector that holds most of the field's old values, if
// there is one. A field with no rule is looked for as it stands in the item.
func (f *fieldTally) relocate(old []Sample, page func(*skitter.Request) selector.Selection) string {
	rule := cmp.Or(f.rule, &matchlog.Field{})
	if f.Selector != "" && rule.Read == nil { // or only another process has met the rule
		return ""
	}
	var samples []locate.Sample
	for _, s := range old {
		value := valueOf(s.Item, f.Name, rule.StandIn)
		if value == "" || s.Request == nil || rule.Callback != "" && rule.Callback != s.Request.CallbackName || len(samples) == samplesPerField {
			continue
		}
		sample := locate.Sample{Scope: page(s.Request), Value: value, Read: rule.Read}
		if sample.Scope.Len() == 0 {
			continue
		}
		if strings.Contains(value, "://") {
			sample.Read = nil // a link may be written relative to its page
		}
		if f.reading.InMatch && !rule.FromPage {
			sample.Scope = matchWith(sample, f.reading.Each)
		}
		samples = append(samples, sample)
	}
	// Prices change, so some may be missing; but one value can be anywhere by chance.
	if found := locate.Across(samples); len(found) > 0 && found[0].Held >= min(2, len(samples)) && found[0].CSS != f.Selector {
		return found[0].CSS
	}
	return ""
}

// valueOf returns the text of a field's value, or of its first if it is a list.
func valueOf(item []byte, field string, standIn []byte) string {
	for name, value := range format.Members(item) {
		if string(name) != field || string(value) == string(standIn) {
			continue
		}
		if value[0] != '[' {
			return string(format.Text(value))
		}
		for first := range format.Elements(value) {
			return string(format.Text(first))
		}
	}
	return ""
}

// matchWith returns the part of the sample's page that is the item with its value.
func matchWith(s locate.Sample, each *selector.Query) selector.Selection {
	page := s.Scope
	if each != nil {
		matches := page.Select(each, selector.OnError(nil))
		for i := range min(matches.Len(), maxMatches) {
			if s.Scope = matches.At(i); len(locate.Across([]locate.Sample{s})) > 0 {
				return s.Scope
			}
		}
		return matches.First()
	}
	// Without a query for items, it is the most that has no second element of the value's kind.
	found := locate.Across([]locate.Sample{s})
	if len(found) == 0 {
		return page
	}
	css, _, _ := strings.Cut(found[0].CSS, "::attr(")
	element := page.CSS(css).First()
	match := element.Parent()
	if near := locate.Element(match, element); len(near) > 0 {
		for match.Parent().Len() > 0 && match.Parent().CSS(near[0].CSS).Len() == 1 {
			match = match.Parent()
		}
	}
	return match
}
