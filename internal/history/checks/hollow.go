package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/internal/history/coverage"
	"github.com/skitter/skitter/internal/job"
)

// With fewPages of a kind to go by, a page must lack every usual part or look foreign to be
// hollow. With manyPages, lacking most of them is enough.
const fewPages, manyPages = 5, 50

// A part is one thing that a callback looked for on a page.
type part struct {
	name  string
	found bool
	field *fieldTally // or nil for a rule
}

// A Hollow is a page that came with a good status but is not of its kind: a challenge, an
// empty body, the home page, or an API's error.
type Hollow struct {
	Reason string
	view   pageView
}

// A pageView is what the checks make of a page that was read.
type pageView struct {
	page      *skitter.Page
	parts     []part
	oneItem   bool   // the whole page is one item
	hasOutput bool   // an item, or a link to another kind of page
	hasLinks  bool   // to any
	shape     *shape // of a page without output, if it has one
	isForeign bool   // it does not look like a page of its kind
}

// Inspect returns why a page must count as failed, or nil. If the page gave nothing and
// that is only odd, it says so in c's outcome, for the end of the run to judge by the cost.
func (w *Watch) Inspect(page *skitter.Page, c *job.Commit) *Hollow {
	notes := page.MatchNotes()
	if !w.enabled || c.Outcome.Fate != skitter.FateDone || len(c.Drops) > 0 || page.Status/100 != 2 && !notes.PastTheEnd {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	own, earlier := w.profiles(page)
	if own == nil {
		return nil
	}
	v := w.tally.view(page, notes, c)
	usual := cmp.Or(earlier, own)
	if !v.hasOutput {
		v.shape = shapeOf(page.Response)
		v.isForeign = usual.Layout.rejects(v.shape)
	}
	switch {
	case notes.PastTheEnd && earlier.isStrangeEnd(v):
		return &Hollow{Reason: "the page has no match, but is not how this list ended before", view: v}
	case notes.PastTheEnd:
		own.learnEnd(v)
		return nil
	case notes.Confirmed:
		return nil
	}
	if lacked := usual.lackedBy(&v, earlier != nil); lacked != nil {
		reason := fmt.Sprintf("the page lacks what %s pages nearly always have: %s", page.Request.CallbackName, strings.Join(lacked, ", "))
		return &Hollow{Reason: reason, view: v}
	}
	switch {
	case v.hasOutput || earlier == nil:
	case earlier.Layout.isNewTo(v.shape):
		c.Outcome.Reason = coverage.Unfamiliar
	case earlier.usuallyHas(anyOutput):
		c.Outcome.Reason = coverage.UnusuallyEmpty
	}
	own.learn(&v)
	return nil
}

// GiveUp notes that a hollow page will not be tried again, and returns the counts for its commit.
func (w *Watch) GiveUp(h *Hollow) (counts []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	v := &h.view
	// With only this run to go by, such pages stop failing if they turn out to be common.
	// An earlier run is overruled only by --accept.
	into, earlier := w.profiles(v.page)
	if earlier != nil {
		into.Rejected = cmp.Or(into.Rejected, &profile{})
		into = into.Rejected
	}
	if v.page.MatchNotes().PastTheEnd {
		into.learnEnd(*v)
		return nil
	}
	v.hasOutput, v.shape = false, nil
	into.learn(v)
	for _, p := range v.parts {
		if p.field != nil && !p.found {
			p.field.noteEmpty(v.page)
			counts = append(counts, p.field.failed)
		}
	}
	return counts
}

// profiles returns this run's for a page's kind, which is nil if there are too many kinds,
// and the last good run's, if that says as much.
func (w *Watch) profiles(page *skitter.Page) (own, earlier *profile) {
	kind := page.Request.CallbackName
	if isRow(page.Request.Session) { // each row of a table is another site
		kind = page.Request.Session + " " + kind
	}
	own = w.record.Kinds[kind]
	if own == nil && len(w.record.Kinds) < maxKinds {
		own = &profile{}
		w.record.Kinds[kind] = own
	}
	if w.run.Accept { // the site has really changed
		return own, nil
	}
	return own, w.record.Baseline.profile(kind)
}

// lackedBy returns the usual parts that a page lacks, if that makes it hollow.
func (p *profile) lackedBy(v *pageView, isEarlier bool) (lacked []string) {
	if (v.hasOutput || v.hasLinks) && !v.oneItem {
		return nil
	}
	usual, neverLacked := 0, isEarlier
	for _, part := range v.parts {
		if !p.usuallyHas(part.name) {
			continue
		}
		usual++
		if !part.found {
			lacked = append(lacked, part.name)
			neverLacked = neverLacked && p.Parts[part.name].Found == p.Parts[part.name].Tried
		}
	}
	// A callback may give nothing on purpose, but then it has not looked in vain.
	lookedInVain := v.page.Output().Missed || len(v.parts) > 0 || v.shape != nil && v.shape.isBlank
	if usual == 0 && v.isForeign && lookedInVain && p.usuallyHas(ownLayout) && p.Parts[anyOutput].Found*2 >= p.Pages {
		usual, lacked = 1, []string{ownLayout}
	}
	// A crawl that follows every link meets pages of many sorts, and needs their links.
	if len(lacked) == 0 || 2*len(lacked) < usual || v.hasLinks && !neverLacked {
		return nil
	}
	if v.oneItem {
		if p.Pages >= manyPages && 2*len(lacked) > usual || p.Pages >= fewPages && len(lacked) == usual {
			return lacked
		}
		v.isForeign = wasSentUp(v.page) || p.Layout.rejects(shapeOf(v.page.Response))
	}
	if v.isForeign && (p.Pages >= fewPages || len(p.Layout.Frame) > 0) {
		return lacked
	}
	return nil
}

// wasSentUp reports whether a page was redirected to a folder above it, such as the home page.
func wasSentUp(page *skitter.Page) bool {
	hops := page.Request.Redirects
	return len(hops) > 0 && strings.HasPrefix(hops[0].From, strings.TrimSuffix(page.URL, "/")+"/")
}

// view lists what a callback looked for on its page, and what it found.
func (t *tally) view(page *skitter.Page, notes *matchlog.Notes, c *job.Commit) pageView {
	v := pageView{page: page, parts: make([]part, 0, 8)}
	v.hasOutput = len(c.Items) > 0
	for i := range c.Links {
		if link := &c.Links[i]; link.Refusal == nil {
			v.hasLinks, v.hasOutput = true, v.hasOutput || link.Request.CallbackName != page.Request.CallbackName
		}
	}
	for _, try := range notes.Tries {
		v.parts = append(v.parts, part{name: try.Rule, found: try.Matched})
	}
	v.oneItem = len(c.Items) == 1 && !slices.ContainsFunc(notes.Readings, func(r matchlog.Reading) bool { return r.InMatch })
	if !v.oneItem {
		return v
	}
	for _, reading := range notes.Readings {
		t.learn(reading)
	}
	of := t.itemType(c.Items[0].Type)
	for name, value := range format.Members(c.Items[0].JSON) {
		f := t.fieldOf(of, name)
		if f == nil || !isTelling(f, notes) || len(value) == len(page.URL)+2 && string(value[1:len(value)-1]) == page.URL {
			continue
		}
		stoodIn := slices.ContainsFunc(notes.Misses, func(m matchlog.Miss) bool { return m.Field == f.Name })
		v.parts = append(v.parts, part{name: f.Name, found: !IsEmpty(value) && !stoodIn, field: f})
	}
	return v
}

// isTelling reports whether a field was read from this page and has no default. Without
// rules to go by, as in a callback that fills a map, every field is.
func isTelling(f *fieldTally, notes *matchlog.Notes) bool {
	return len(notes.Readings) == 0 || slices.ContainsFunc(notes.Readings, func(r matchlog.Reading) bool {
		return slices.ContainsFunc(r.Fields, func(rule *matchlog.Field) bool { return rule.Telling && rule.Name == f.Name })
	})
}
