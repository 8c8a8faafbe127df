package changes

import (
	"cmp"
	"hash/fnv"
	"net/http"
	"regexp"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

const maxTrail = 16

// A source is where an item came from. Its hashes are stored, so their formulas are
// part of the ledger's format.
type source struct {
	Page uint64 `json:"page"`
	// Listed says that the page gave other items too, so this one may have moved on.
	Listed bool `json:"listed,omitempty"`
	// Trail has the series of the pages that led to it, the nearest maxTrail.
	Trail []uint64 `json:"trail,omitempty"`
}

// particulars are what tells the pages of one series apart: numbers, and the
// values in a query.
var particulars = regexp.MustCompile(`=[^&]*|\d+`)

func hash(callback, url string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(callback + " " + url)) // a hash never fails
	return h.Sum64()
}

// pages is what a run saw of the site.
type pages struct {
	requests []request // by id
	// clear says of each page that was asked for whether its answer settles what is on it.
	clear    map[uint64]bool
	troubled map[uint64]bool // series with a page that did not
}

type request struct {
	id           int64
	page, series uint64
	trail        []uint64 // shared with its parent where that has the same
	listed, done bool
}

func readPages(view job.View, run int) (*pages, error) {
	p := &pages{clear: map[uint64]bool{}, troubled: map[uint64]bool{}}
	var tooDeep []request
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
			switch record.Fate {
			case skitter.FateOffsite, skitter.FateScheme, skitter.FateBadURL:
			case skitter.FateDepth:
				tooDeep = append(tooDeep, p.add(record))
			default:
				p.judge(p.add(record), record)
			}
		}
	}
	for _, r := range tooDeep {
		if _, reached := p.clear[r.page]; !reached { // by a shorter way
			p.clear[r.page], p.troubled[r.series] = false, true
		}
	}
	return p, nil
}

func (p *pages) add(record *job.RequestRecord) request {
	r := request{
		id: record.ID, page: hash(record.Callback, record.URL), series: hash(record.Callback, particulars.ReplaceAllString(record.URL, "")),
		listed: record.Items+len(record.Drops) > 1, done: record.Fate == skitter.FateDone,
	}
	if parent := p.find(record.Parent); parent != nil {
		r.trail = extended(parent.trail, parent.series)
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

func (p *pages) judge(r request, record *job.RequestRecord) {
	removed := record.Fate == skitter.FateHTTPError && (record.Status == http.StatusNotFound || record.Status == http.StatusGone)
	isClear := removed || r.done && !slices.ContainsFunc(record.Drops, func(d job.Drop) bool { return d.Invalid })
	if before, asked := p.clear[r.page]; !asked || before {
		p.clear[r.page] = isClear
	}
	// A page that is only another name for one that was seen hides nothing but itself.
	if !isClear && record.Fate != skitter.FateDuplicate && (!r.done || record.Items == 0) {
		p.troubled[r.series] = true
	}
}

func (p *pages) find(id int64) *request {
	if i, ok := slices.BinarySearchFunc(p.requests, id, func(r request, id int64) int { return cmp.Compare(r.id, id) }); ok {
		return &p.requests[i]
	}
	return nil
}

func (p *pages) sourceOf(id int64) (s source, done bool) {
	r := p.find(id)
	if r == nil {
		return s, false
	}
	s = source{Page: r.page, Listed: r.listed, Trail: r.trail}
	if r.listed {
		s.Trail = extended(r.trail, r.series)
	}
	return s, r.done
}

// ruleOut reports whether an item from s would have been seen if it were still there.
func (p *pages) ruleOut(s source) bool {
	if isClear, asked := p.clear[s.Page]; asked && (!isClear || !s.Listed) {
		return isClear
	}
	if len(s.Trail) == maxTrail && len(p.troubled) > 0 {
		return false
	}
	return !slices.ContainsFunc(s.Trail, func(series uint64) bool { return p.troubled[series] })
}
