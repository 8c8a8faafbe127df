package coverage

import (
	"cmp"
	"slices"
)

// The bounds of a Map. Past them it keeps the pages and branches that had the most items.
const (
	maxPages    = 20_000
	maxBranches = 8 // of one page
)

// A Map is what a good run leaves of its tree. The zero Map knows nothing.
type Map struct {
	// Pages has those that led to others, or gave several items, by their Hash.
	Pages map[uint64]knownPage `json:"pages,omitempty"`
	// Lists has the chains of next pages, by the Hash of the first page. A cursor may
	// be new each night, so a page of a chain is also known by its position.
	Lists map[uint64]knownList `json:"lists,omitempty"`
	Kinds map[string]knownKind `json:"kinds,omitempty"`
}

type knownPage struct {
	Items    int32    `json:"items,omitempty"`
	Below    int32    `json:"below,omitempty"`
	Branches []branch `json:"branches,omitempty"`
}

// A branch is a page that another led to, with the items of both it and all below it.
type branch struct {
	Page  uint64 `json:"page"`
	Items int32  `json:"items"`
}

type knownList struct {
	Last int32 `json:"last"` // the position of the last page that was read; the first has 0
	// DeadEnd says that the last page linked to one more, which was missing or empty.
	DeadEnd bool `json:"dead_end,omitempty"`
}

type knownKind struct {
	Refused    float64 `json:"refused,omitempty"` // as a share of its requests
	GivesItems bool    `json:"gives_items,omitempty"`
	IsPaged    bool    `json:"paged,omitempty"`
}

// Map returns what the run knows of its sites. For the losses in kept it goes on knowing
// what last knew, so that those pages are missed again and do not become dead links.
func (r *Run) Map(last Map, kept []Loss) Map {
	m := Map{Pages: r.knownPages(last), Lists: map[uint64]knownList{}, Kinds: map[string]knownKind{}}
	for _, k := range r.kinds {
		m.Kinds[k.name] = knownKind{Refused: k.refusedShare(), IsPaged: k.isPaged, GivesItems: k.givesItems || last.Kinds[k.name].GivesItems && k.children == 0}
	}
	positions := r.positions()
	for i, at := range positions {
		list := m.Lists[at.first]
		if p := &r.pages[i]; p.result == read && p.items+p.below > 0 {
			list.Last = max(list.Last, at.number)
		} else if p.result == notFound || p.result.wasRead() {
			list.DeadEnd = true
		}
		if len(m.Lists) < maxPages {
			m.Lists[at.first] = list
		}
	}
	unseen := map[uint64]bool{}
	for _, loss := range kept {
		i := r.find(loss.Request)
		unseen[r.pages[i].hash] = true
		if at, ok := positions[i]; ok {
			m.Lists[at.first] = last.Lists[at.first]
		}
	}
	for _, p := range r.pages {
		if p.result == failed {
			unseen[p.hash] = true
		}
	}
	if len(unseen) > 0 {
		r.carryOver(m, last, unseen)
	}
	return m
}

// carryOver adds to m what last knew of the unseen pages, and of those that the run did
// not come to, which may lie behind them.
func (r *Run) carryOver(m, last Map, unseen map[uint64]bool) {
	for hash, known := range last.Pages {
		if _, isNewer := m.Pages[hash]; !isNewer && len(m.Pages) < maxPages && (unseen[hash] || !r.wasAsked(hash)) {
			m.Pages[hash] = known
		}
	}
	for first, list := range last.Lists {
		if _, isNewer := m.Lists[first]; !isNewer && unseen[first] {
			m.Lists[first] = list
		}
	}
}

func (r *Run) knownPages(last Map) map[uint64]knownPage {
	var chosen []*page
	for i := range r.pages {
		if p := &r.pages[i]; p.result == read && (p.items+p.below > 1 || r.kinds[p.kind].isPaged || r.onlyLeadsOn(p, last)) {
			chosen = append(chosen, p)
		}
	}
	if len(chosen) > maxPages {
		slices.SortFunc(chosen, func(a, b *page) int { return cmp.Or(cmp.Compare(b.below, a.below), cmp.Compare(b.items, a.items)) })
		chosen = chosen[:maxPages]
	}
	pages := make(map[uint64]knownPage, len(chosen))
	for _, p := range chosen {
		if p.items+p.below >= pages[p.hash].Items+pages[p.hash].Below { // several requests may share a URL
			pages[p.hash] = knownPage{Items: p.items, Below: p.below}
		}
	}
	for _, p := range r.pages {
		if p.parent < 0 || p.items+p.below == 0 {
			continue
		}
		if known, ok := pages[r.pages[p.parent].hash]; ok && known.add(branch{p.hash, p.items + p.below}) {
			pages[r.pages[p.parent].hash] = known
		}
	}
	return pages
}

// add keeps a branch if it is among the largest, and reports whether it did. Ties go by
// hash, which makes the branches a fair sample of the page's links.
func (k *knownPage) add(b branch) bool {
	at, _ := slices.BinarySearchFunc(k.Branches, b, func(a, b branch) int { return cmp.Or(cmp.Compare(b.Items, a.Items), cmp.Compare(a.Page, b.Page)) })
	if at == maxBranches {
		return false
	}
	k.Branches = slices.Insert(k.Branches[:min(len(k.Branches), maxBranches-1)], at, b)
	return true
}

// unreached estimates how many of the items below a known page the run did not come to
// by any other way. It is exact if the page had few branches.
func (r *Run) unreached(known knownPage) (items int64, exact bool) {
	var sampled int64
	for _, b := range known.Branches {
		sampled += int64(b.Items)
		if !r.wasAsked(b.Page) {
			items += int64(b.Items)
		}
	}
	return items * int64(known.Below) / max(1, sampled), sampled >= int64(known.Below)
}

// A position is a page's place in a chain of next pages.
type position struct {
	first  uint64
	number int32
}

// positions has those of the pages that are the one next page of another, by index.
func (r *Run) positions() map[int32]position {
	all := map[int32]position{}
	for i := range r.pages {
		p := &r.pages[i]
		if p.parent < 0 {
			continue
		}
		parent := &r.pages[p.parent]
		at, inChain := all[p.parent]
		if !inChain {
			at.first = parent.hash
		}
		isOnlyNext := parent.list == p.list && parent.sameList == 1 && (inChain || parent.isList())
		if isOnlyNext || parent.kind == p.kind && parent.sameKind == 1 && r.kinds[p.kind].isChain() {
			all[int32(i)] = position{at.first, at.number + 1}
		}
	}
	return all
}

// isList reports whether a page has many items, or leads to many and has none.
func (p *page) isList() bool { return p.items > 1 || p.items == 0 && p.children > 1 }

// isChain reports whether nearly all of a kind's pages lead to one another in a line,
// as the posts of a blog may.
func (k *kind) isChain() bool { return k.onlyChildren >= 3 && 10*(k.onlyChildren+1) >= 9*k.asked }

func (k *kind) refusedShare() float64 { return float64(k.refused) / float64(max(1, k.asked)) }

// onlyLeadsOn reports whether p's kind of page is there for its links, as a sitemap is.
// A kind with one link to a page, such as a product that leads to its stock, is part of
// one item. One of which no page was ever read could be anything.
func (r *Run) onlyLeadsOn(p *page, last Map) bool {
	k := &r.kinds[p.kind]
	if k.read == 0 {
		return !k.givesItems && !last.Kinds[k.name].GivesItems
	}
	return !k.givesItems && k.children > k.read
}
