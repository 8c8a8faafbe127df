package changes

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/internal/history/coverage"
	"github.com/skitter/skitter/internal/job"
)

const maxTrail, maxVia = 16, 4

// A source is where an item came from. Its hashes are stored, so their formulas are
// part of the stored format.
type source struct {
	Page uint64 `json:"page"`
	// Listed says that the page gave other items too, so this one may have moved to another
	// page of the list.
	Listed bool `json:"listed,omitempty"`
	// Via has the pages between a list and Page that each led to only one other, such as a
	// product's page that leads to its stock page. If another product's page fails, this
	// item is not in doubt.
	Via []step `json:"via,omitempty"`
	// Trail has the series of the pages before those, up to maxTrail of the nearest. A
	// series is the pages whose URLs differ only in their particulars.
	Trail []uint64 `json:"trail,omitempty"`
}

type step struct {
	Page   uint64 `json:"page"`
	Series uint64 `json:"series"`
}

// particulars are what tells the pages of one series apart: numbers, and the
// values in a query.
var particulars = regexp.MustCompile(`=[^&]*|\d+`)

// pages is what a run saw of the site.
type pages struct {
	requests    []request         // by id
	answers     map[uint64]answer // by page
	troubled    map[uint64]bool   // series with a page that is unclear
	lists       map[uint64]uint64 // by series: /list and /list?page=2 are two series of one list
	listing     map[uint64]bool   // lists with a page that gave several items
	branching   map[uint64]bool   // series with a page that gave a link and something more
	doubtedRows map[uint64]bool   // by rowSeries
}

// An answer is what came of a page. If it was requested several times, the greatest value
// counts.
type answer uint8

const (
	unasked answer = iota
	empty          // removed, or without items
	read
	unclear // failed or skipped, or with an invalid item
)

type request struct {
	step
	id, parent int64
	trail      []uint64 // shared with its parent where that has the same
	gave       int32    // items, dropped or not, counted up to 2
	hasChild   bool
}

func readPages(view job.View, run int, doubts Doubts) (*pages, error) {
	p := &pages{answers: map[uint64]answer{}, troubled: map[uint64]bool{}, lists: map[uint64]uint64{}, listing: map[uint64]bool{}, branching: map[uint64]bool{}}
	var tooDeep []request
	rows := tableRows{}
	for after := int64(0); ; {
		records, err := view.Requests(run, after, readAtOnce)
		if err != nil {
			return nil, err
		}
		if len(records) == 0 {
			break
		}
		for i := range records {
			record := &records[i]
			after = record.ID
			if coverage.IsUnfollowable(record.Fate) && record.FinalURL == "" && record.Parent != 0 {
				continue
			}
			row, _ := table.SourceOf(record.Session)
			r := p.add(record, row)
			if record.Fate == skitter.FateDepth {
				tooDeep = append(tooDeep, r)
			} else {
				_, isDoubted := slices.BinarySearch(doubts.Requests, record.ID)
				p.judge(r, record, isDoubted)
			}
			rows.note(row, record)
		}
	}
	p.doubtedRows = rows.doubted(doubts.Rows)
	for _, r := range tooDeep {
		if p.answers[r.Page] == unasked { // else a shorter way reached it
			p.answers[r.Page], p.troubled[r.Series] = unclear, true
		}
	}
	p.spreadTrouble()
	return p, nil
}

// spreadTrouble casts doubt on every series of a list that has it in one, since an item
// may have moved to any page of its list.
func (p *pages) spreadTrouble() {
	troubledLists := map[uint64]bool{}
	for series := range p.troubled {
		troubledLists[p.lists[series]] = true
	}
	for series, list := range p.lists {
		if troubledLists[list] {
			p.troubled[series] = true
		}
	}
}

// add keeps the rows of a table apart, so that one's failure casts no doubt on another
// at the same site. A row is the first step of its trails.
func (p *pages) add(record *job.RequestRecord, row string) request {
	name := row + record.Callback
	r := request{
		id: record.ID, parent: record.Parent, gave: int32(min(record.Items+len(record.Drops), 2)),
		step: step{coverage.Hash(name, record.URL), coverage.Hash(name, particulars.ReplaceAllString(record.URL, ""))},
	}
	if _, known := p.lists[r.Series]; !known {
		p.lists[r.Series] = coverage.Hash(name, coverage.ListOf(record.URL))
	}
	if r.gave > 1 {
		p.listing[p.lists[r.Series]] = true
	}
	if parent := p.find(record.Parent); parent != nil {
		r.trail = extended(parent.trail, parent.Series)
		if parent.gave > 0 || parent.hasChild {
			p.branching[parent.Series] = true
		}
		parent.hasChild = true
	} else if row != "" {
		r.trail = []uint64{rowSeries(row)}
	}
	p.requests = append(p.requests, r)
	return r
}

func extended(trail []uint64, series uint64) []uint64 {
	if slices.Contains(trail, series) {
		return trail
	}
	return append(slices.Clip(trail[max(0, len(trail)-maxTrail+1):]), series)
}

func (p *pages) judge(r request, record *job.RequestRecord, isDoubted bool) {
	done, a := record.Fate == skitter.FateDone, unclear
	if job.IsRemoval(record.Fate, record.Status) || done && !hasInvalid(record) {
		if a = empty; r.gave > 0 {
			a = read
		}
	}
	// A page that was redirected hides nothing but itself, unless it used to lead to others.
	wasRedirected := record.Fate == skitter.FateDuplicate || coverage.WasRedirectedAway(record) && record.Parent != 0
	if a == unclear && !wasRedirected && (!done || record.Items == 0) {
		p.troubled[r.Series] = true
	}
	if isDoubted && (!done || record.Reason != "") { // else --retry-failed has got it since
		p.troubled[r.Series] = true
		if done {
			a = unclear
		}
	}
	p.answers[r.Page] = max(p.answers[r.Page], a)
}

func hasInvalid(record *job.RequestRecord) bool {
	return slices.ContainsFunc(record.Drops, func(d job.Drop) bool { return d.Invalid })
}

func (p *pages) find(id int64) *request {
	if i, ok := slices.BinarySearchFunc(p.requests, id, func(r request, id int64) int { return cmp.Compare(r.id, id) }); ok {
		return &p.requests[i]
	}
	return nil
}

func (p *pages) sourceOf(id int64) source {
	r := p.find(id)
	if r == nil {
		return source{}
	}
	if p.listing[p.lists[r.Series]] {
		return source{Page: r.Page, Listed: true, Trail: extended(r.trail, r.Series)}
	}
	var via []step
	for top := r; !p.branching[r.Series] && len(via) <= maxVia; via = append(via, top.step) {
		parent := p.find(top.parent)
		if parent == nil {
			break
		} else if p.branching[parent.Series] {
			return source{Page: r.Page, Via: via, Trail: top.trail}
		}
		top = parent
	}
	return source{Page: r.Page, Trail: r.trail}
}

// ruleOut reports whether an item from s would have been seen if it were still there.
// That its page gave other items settles nothing: many requests may share a URL, as
// those to an API do, and the item's own may never have been sent.
func (p *pages) ruleOut(s source) bool {
	switch own := p.answers[s.Page]; {
	case own == unclear, p.mayBeOfDoubtedRow(s):
		return false
	case own == empty && !s.Listed:
		return true
	case len(s.Trail) == maxTrail && len(p.troubled) > 0:
		return false
	}
	return !slices.ContainsFunc(s.Trail, func(series uint64) bool { return p.troubled[series] }) &&
		!slices.ContainsFunc(s.Via, func(via step) bool {
			a := p.answers[via.Page]
			return a == unclear || a != unasked && p.troubled[via.Series]
		})
}
