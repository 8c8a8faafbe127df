package coverage

import "strings"

// A Loss is a page that the run did not get, with others behind it.
type Loss struct {
	Request int64
	Site    Site
	// Items is about how many the last good run had there, or 0 if that is not known.
	Items int64
	// Cut says that the page was the way to a branch of the site. Any other loss is
	// small, but the items behind it are still not known to be gone.
	Cut bool
	// WasRead says that the page answered, and was unusually empty.
	WasRead bool
}

// smallShare is the share of a run's items that may lie behind a page which has been
// removed, such as the variants or reviews of a product, without that being a cut branch.
const smallShare = 0.02

// longList, times minItems, is the length at which a list must say twice that it is empty.
const longList = 10

// Losses returns the run's, given the map of the last good run. A page that was removed or
// emptied is believed if it had fewer than minItems behind it.
func (r *Run) Losses(last Map, minItems int64) (losses []Loss) {
	var j *judge
	for i := range r.pages {
		p := &r.pages[i]
		if p.result == notAsked || p.result == read {
			continue
		}
		if j == nil {
			j = newJudge(r, last, minItems)
		}
		if loss := j.weigh(int32(i)); loss.Cut || loss.Items > 0 {
			losses = append(losses, loss)
		}
	}
	return losses
}

type judge struct {
	*Run
	last      Map
	minItems  int64
	positions map[int32]position
	bypassed  map[int32]bool // pages of a list that went on by one of their links
}

func newJudge(r *Run, last Map, minItems int64) *judge {
	j := &judge{Run: r, last: last, minItems: minItems, positions: r.positions(), bypassed: map[int32]bool{}}
	for _, p := range r.pages {
		if p.parent >= 0 && p.sameList > 0 && r.pages[p.parent].list == p.list {
			j.bypassed[p.parent] = true
		}
	}
	return j
}

func (j *judge) weigh(i int32) Loss {
	p := &j.pages[i]
	known, worked := j.last.Pages[p.hash]
	behind, exact := j.unreached(known)
	loss := Loss{Request: p.id, Site: j.sites[p.site], Items: behind, WasRead: p.result.wasRead()}
	at, inChain := j.positions[i]
	list := j.last.Lists[at.first]
	worked = worked || inChain && at.number <= list.Last
	// A site whose last page always links to one more has a new dead end when its list shrinks.
	isNewEnd := inChain && list.DeadEnd && list.Last-at.number <= list.Last/10
	isNext, leadsOn := inChain || j.continuesList(p), j.onlyLeadsOn(p, j.last)
	isFurther := inChain || p.parent >= 0 && j.pages[p.parent].list == p.list && j.pages[p.parent].isList()

	switch {
	case p.result == rejected:
		loss.Cut, loss.WasRead = true, true
	case p.result == failed:
		costNothing := worked && behind == 0 && exact
		loss.Cut = isNext || leadsOn && !costNothing || behind > 0
	case isNewEnd && (p.result.isEmpty() || p.result == notFound):
		loss.Items = 0
	case loss.WasRead:
		j.weighEmpty(&loss, p, isFurther, inChain && at.number < list.Last)
	case isNext && p.result != elsewhere:
		loss.Cut = worked || p.result != notFound
	case leadsOn || j.last.Kinds[j.kinds[p.kind].name].IsPaged || j.holdsList(p):
		if p.result != elsewhere {
			loss.Items += int64(known.Items)
		}
		// Only an earlier run can show that a link has always led off the site.
		loss.Cut = loss.Items > 0 || p.offsite && leadsOn && j.last.Kinds == nil && j.isEntrance(p)
	default:
		j.weighItemPage(&loss, p)
	}
	// Items of its list may have moved to it, even if it had none before.
	if isFurther && (p.result == unfamiliar || p.result == movedAway || worked && !isNewEnd && p.result.wasRemoved()) {
		loss.Items = max(loss.Items, 1)
	}
	return loss
}

// holdsList reports whether p is of a kind that lists items, as a category does, rather than
// one thing with a few variants. A sitemap goes on naming things that have been removed.
func (j *judge) holdsList(p *page) bool {
	k, isNearStart := &j.kinds[p.kind], true
	if p.parent >= 0 {
		parent := &j.pages[p.parent]
		if j.isSitemap(parent) {
			return false
		}
		isNearStart = parent.parent < 0 && !j.kinds[parent.kind].isPaged
	}
	perPage := k.items / max(1, k.read)
	return perPage >= max(2, j.minItems) || isNearStart && perPage >= max(2, j.minItems/2)
}

// isEntrance reports whether the spider chose p for its links, and did not come upon it
// while following every link.
func (j *judge) isEntrance(p *page) bool {
	return j.kinds[p.kind].read > 0 && (p.parent < 0 || j.pages[p.parent].kind != p.kind || j.isSitemap(p))
}

func (j *judge) isSitemap(p *page) bool {
	return strings.Contains(strings.ToLower(j.kinds[p.kind].name), "sitemap")
}

// weighEmpty judges a list that was read and gave nothing.
func (j *judge) weighEmpty(loss *Loss, p *page, isFurther, isMidList bool) {
	loss.Items += int64(j.last.Pages[p.hash].Items)
	// One page of a long list does not run out by itself, whatever it says.
	isWholeList := !isFurther && j.last.Lists[p.hash].Last == 0
	isPlain := isWholeList && (p.result == saysEmpty || p.result == emptyFrame)
	loss.Cut = loss.Items >= j.minItems && !isPlain || isMidList
	if !loss.Cut && p.result.isEmpty() && (loss.Items < j.minItems || p.result == saysEmpty && loss.Items < longList*j.minItems) {
		loss.Items = 0 // a list that has run out
	}
}

// weighItemPage judges a page that is an item's own, and was removed or redirected.
func (j *judge) weighItemPage(loss *Loss, p *page) {
	own, behind := int64(j.last.Pages[p.hash].Items), loss.Items
	cost := own + behind
	loss.Cut = cost >= j.minItems && float64(cost) >= smallShare*float64(j.items) && (behind > 0 || p.result != elsewhere)
	if loss.Cut {
		loss.Items = cost
	} else if p.result.wasRemoved() && own == 0 {
		loss.Items = 0 // the items were the page's own, and only completed further on
	}
}

// continuesList reports whether p is a further page of the list that linked to it, and
// that list did not go on without it. A page that is asked for a second time, since it
// left a gap in its list, always counts.
func (j *judge) continuesList(p *page) bool {
	if p.parent < 0 {
		return false
	}
	parent := &j.pages[p.parent]
	if parent.parent >= 0 && j.pages[parent.parent].hash == p.hash && parent.kind == p.kind {
		return true
	}
	return parent.list == p.list && parent.isList() && !j.bypassed[p.parent]
}

// A Refusal is a kind of page of which most requests were refused or redirected away.
type Refusal struct {
	Kind           string
	Refused, Asked int64
	Request        int64 // one of them
	Was            float64
}

// Refusals returns the kinds with at least minPages requests of which most were refused,
// unless about as many were in the last good run.
func (r *Run) Refusals(last Map, minPages int64) (all []Refusal) {
	for _, k := range r.kinds {
		if was := last.Kinds[k.name].Refused; k.asked >= minPages && IsUnusuallyRefused(k.refusedShare(), was) {
			all = append(all, Refusal{Kind: k.name, Refused: k.refused, Asked: k.asked, Request: k.firstRefused, Was: was})
		}
	}
	return all
}

// IsUnusuallyRefused reports whether the share that was refused is over half, and what is
// left is under two thirds of what was left in the last good run.
func IsUnusuallyRefused(share, was float64) bool { return share > 0.5 && 1-share < (1-was)*2/3 }
