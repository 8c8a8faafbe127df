package checks

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/internal/history/coverage"
	"github.com/skitter/skitter/internal/job"
)

const (
	// nearlyAlways is the share of a kind's pages that must have a part for it to be usual.
	nearlyAlways = 0.98
	// With fewPages to go by, a page must lack every usual part or look foreign. With
	// manyPages, lacking most of them is enough.
	fewPages, manyPages = 5, 50

	maxKinds = 200
	maxParts = 200 // of one kind
	maxEnds  = 16

	// anyOutput is the part that a page has if it gives an item, or a link to another kind of page.
	anyOutput = "any item or link"
)

// A profile is what the pages of one kind, which is to say of one callback, usually have.
type profile struct {
	Pages int64 `json:"pages"`
	// Parts has the rules and the fields without a default, by name.
	Parts  map[string]*tries `json:"parts"`
	Layout layout            `json:"layout"`
	// Ends has the signatures of pages that were past the end of a list.
	Ends []uint32 `json:"ends,omitempty"`
}

type tries struct {
	Tried int64 `json:"tried"`
	Found int64 `json:"found"`
}

func (p *profile) usuallyHas(name string) bool {
	t := p.Parts[name]
	return t != nil && float64(t.Found) >= nearlyAlways*float64(max(t.Tried, p.Pages/2))
}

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
	oneItem   bool // the whole page is one item
	hasOutput bool
	shape     *shape // set only if it is needed
}

// Inspect returns why a page must count as failed, or nil. It may mark c's outcome
// as [coverage.UnusuallyEmpty], for the end of the run to judge by what that cost.
func (w *Watch) Inspect(page *skitter.Page, c *job.Commit) *Hollow {
	notes := clue.From(page.Context())
	if !w.enabled || c.Outcome.Fate != skitter.FateDone || len(c.Drops) > 0 || page.Status/100 != 2 && !notes.PastTheEnd {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	own := w.profile(page.Request.CallbackName)
	if own == nil {
		return nil
	}
	var was *profile
	if !w.run.Accept { // or the site has really changed
		was = w.record.Baseline.profile(page.Request.CallbackName)
	}
	usual, isEarlier := own, false
	if was != nil && was.Pages >= min(own.Pages, manyPages) {
		usual, isEarlier = was, true
	}
	v := w.tally.view(page, notes, c)
	switch {
	case notes.PastTheEnd:
		v.shape = shapeOf(page.Response)
		if was.isStrangeEnd(v) {
			return &Hollow{Reason: "the page has no match, but is not how this list ended before", view: v}
		}
		own.learnEnd(v)
		return nil
	case notes.Confirmed:
		return nil
	}
	if lacked := usual.lackedBy(&v, isEarlier, len(c.Links) > 0); lacked != nil {
		reason := fmt.Sprintf("the page lacks what %s pages nearly always have: %s", page.Request.CallbackName, strings.Join(lacked, ", "))
		return &Hollow{Reason: reason, view: v}
	}
	if !v.hasOutput && usual.usuallyHas(anyOutput) {
		c.Outcome.Reason = coverage.UnusuallyEmpty
	}
	own.learn(&v, true)
	return nil
}

// GiveUp notes that a hollow page will not be tried again, and returns the counts for its
// commit. If such pages turn out to be common, they stop being taken for failures.
func (w *Watch) GiveUp(h *Hollow) (counts []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	own := w.profile(h.view.page.Request.CallbackName)
	if clue.From(h.view.page.Context()).PastTheEnd {
		own.learnEnd(h.view)
		return nil
	}
	own.learn(&h.view, false)
	for _, p := range h.view.parts {
		if p.field != nil && !p.found {
			p.field.noteEmpty(h.view.page)
			counts = append(counts, p.field.failed)
		}
	}
	return counts
}

// profile returns this run's for a kind of page, or nil if there are too many kinds.
func (w *Watch) profile(kind string) *profile {
	p := w.record.Kinds[kind]
	if p == nil && len(w.record.Kinds) < maxKinds {
		p = &profile{Parts: map[string]*tries{}}
		w.record.Kinds[kind] = p
	}
	return p
}

// lackedBy returns the usual parts that a page lacks, if that makes it hollow.
func (p *profile) lackedBy(v *pageView, isEarlier, hasLinks bool) (lacked []string) {
	if v.hasOutput && !v.oneItem {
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
	if usual == 0 && !v.hasOutput && p.usuallyHas(anyOutput) && (v.page.Output().Missed || len(bytes.TrimSpace(v.page.Body)) == 0) {
		usual, lacked = 1, []string{anyOutput}
	}
	// A crawl that follows every link meets pages of many sorts, and needs their links.
	if 2*len(lacked) <= usual || hasLinks && !neverLacked {
		return nil
	}
	if v.oneItem && (p.Pages >= manyPages || p.Pages >= fewPages && len(lacked) == usual) {
		return lacked
	}
	v.shape = shapeOf(v.page.Response)
	if p.Layout.rejects(v.shape) && (p.Pages >= fewPages || len(p.Layout.Frame) > 0) {
		return lacked
	}
	return nil
}

func (p *profile) learn(v *pageView, isSound bool) {
	p.Pages++
	for _, part := range append(v.parts, part{name: anyOutput, found: v.hasOutput && isSound}) {
		t := p.Parts[part.name]
		if t == nil && len(p.Parts) < maxParts {
			t = &tries{}
			p.Parts[part.name] = t
		}
		if t != nil {
			t.Tried++
			if part.found {
				t.Found++
			}
		}
	}
	if isSound && v.hasOutput && p.Layout.Samples < layoutSamples && p.Pages < manyPages {
		if s := shapeOf(v.page.Response); s != nil {
			p.Layout.learn(s)
		}
	}
}

// isStrangeEnd reports whether a page that seems to end a list looks neither like the
// list's pages nor like the ends that the last good run saw. Once a site blocks, every
// further page is empty, so the page after it cannot tell.
func (p *profile) isStrangeEnd(v pageView) bool {
	if p == nil || len(p.Ends) == 0 || len(p.Ends) == maxEnds || v.shape == nil {
		return false
	}
	return !slices.Contains(p.Ends, v.shape.signature(v.page.Status)) && (v.page.Status/100 != 2 && v.shape.isJSON || p.Layout.rejects(v.shape))
}

func (p *profile) learnEnd(v pageView) {
	if v.shape != nil && len(p.Ends) < maxEnds && !slices.Contains(p.Ends, v.shape.signature(v.page.Status)) {
		p.Ends = append(p.Ends, v.shape.signature(v.page.Status))
	}
}

// view lists what a callback looked for on its page, and what it found.
func (t *tally) view(page *skitter.Page, notes *clue.Notes, c *job.Commit) pageView {
	v := pageView{page: page, parts: make([]part, 0, 8)}
	v.hasOutput = len(c.Items) > 0 || slices.ContainsFunc(c.Links, func(l job.Link) bool {
		return l.Refusal == nil && l.Request.CallbackName != page.Request.CallbackName
	})
	for _, try := range notes.Tries {
		v.parts = append(v.parts, part{name: try.Rule, found: try.Matched})
	}
	v.oneItem = len(c.Items) == 1 && !slices.ContainsFunc(notes.Readings, func(r clue.Reading) bool { return r.InMatch })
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
		stoodIn := slices.ContainsFunc(notes.Misses, func(m clue.Miss) bool { return m.Field == f.Name })
		v.parts = append(v.parts, part{name: f.Name, found: !IsEmpty(value) && !stoodIn, field: f})
	}
	return v
}

// isTelling reports whether a field was read from this page and has no default. Without
// rules to go by, as in a callback that fills a map, every field is.
func isTelling(f *fieldTally, notes *clue.Notes) bool {
	return len(notes.Readings) == 0 || slices.ContainsFunc(notes.Readings, func(r clue.Reading) bool {
		return slices.ContainsFunc(r.Fields, func(rule *clue.Field) bool { return rule.Telling && rule.Name == f.Name })
	})
}
