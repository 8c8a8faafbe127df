// Package traps notices families of URLs that keep growing and give nothing new: calendars,
// repeating paths, sort orders, revisions.
//
// A page brings news if it gives a new item or has text that its host has not shown before.
// A family brings news if one of its pages does, or a family that it has lately led to. After
// a few pages without news a family is put behind all else, and after many it is cut off.
//
// Only growth is ever cut: a link that was found on a page with news is always followed.
// What is learnt stays in memory and is bounded. Forgetting makes old things look new, so it
// can only delay a cut.
package traps

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

const (
	// Penalty is taken from the priority of a request that is put behind the others.
	Penalty = 1 << 20
	// behindAfter is how many pages in a row without news put a family behind.
	behindAfter = 4
	// withoutItems multiplies the limit while the crawl has had no item, since it may be on a long way to its first.
	withoutItems = 10

	// maxPutBehind bounds the queued requests of a family that are moved, since each costs a write. A sitemap may queue millions.
	maxPutBehind = 10_000

	// hostLimit multiplies the limit for a whole host, whose many small families would each take long to reach it.
	hostLimit = 4

	maxFamilies = 200_000
	maxLeads    = 8 // the families that one is remembered to have led to
)

// A Detector is one crawl's. It is safe for concurrent use.
type Detector struct {
	limit int // pages in a row without news, after which a family is cut off
	// anyBehind says that some family has been behind. Until then no request needs a look.
	anyBehind atomic.Bool

	mu       sync.Mutex
	families map[shape]*family
	seen     seenSet
	hasItems bool
}

type family struct {
	host   *family // all of its host's pages as one; nil in that one
	pages  int     // that were read
	streak int     // the last so many had no news
	news   int
	moved  int // requests that were put behind since its last news
	ledTo  []lead
}

// A lead is a family to which another gave new links, with its news up to then.
type lead struct {
	family *family
	news   int
}

// New returns a detector that cuts a family off after limit pages in a row without news.
func New(limit int) *Detector { return &Detector{limit: limit, families: map[shape]*family{}} }

// A Verdict says what to do with a request.
type Verdict int

// The verdicts.
const (
	Follow Verdict = iota
	PutBehind
	Cut
)

// grownPenalty takes the place of Penalty for a link that was found on a page without news.
// So the priority, which the job stores, says whether a request may be cut.
const grownPenalty = 2 * Penalty

// Judge returns the verdict on a leased request that has this priority in the queue.
func (d *Detector) Judge(r *skitter.Request, priority int) Verdict {
	if !d.anyBehind.Load() {
		return Follow
	}
	s := shapeOf(r)
	d.mu.Lock()
	defer d.mu.Unlock()
	switch f := d.families[s]; {
	case f == nil:
	case priority < -grownPenalty+Penalty/2 && d.isCut(f):
		return Cut
	case priority > -Penalty/2 && f.isBehind() && f.moved < maxPutBehind:
		f.moved++
		return PutBehind
	}
	return Follow
}

// Refusal returns the fate of a request that is cut off.
func Refusal(r *skitter.Request) *skitter.Refusal {
	return &skitter.Refusal{Fate: skitter.FateTrap, Reason: fmt.Sprintf(
		"these URLs kept growing and gave nothing new; to avoid them from the start, deny '%s'", shapeOf(r).pattern())}
}

// Skipped notes a page that was not downloaded because it gave items in an earlier run.
func (d *Detector) Skipped(r *skitter.Request) {
	s := shapeOf(r)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hasItems = true
	f := d.family(s)
	f.noteNews()
	f.host.noteNews()
}

// Read notes a page that is about to commit. If the page brings no news, its links into
// families that have none either are put behind, or refused.
func (d *Detector) Read(sent *skitter.Request, page *skitter.Page, c *job.Commit) {
	s := shapeOf(sent)
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.family(s)
	f.pages++
	f.host.pages++
	if d.hasNewItem(page, c) {
		d.hasItems = true
		f.noteNews()
		f.host.noteNews()
		return
	}
	f.streak++
	f.host.streak++
	if f.isBehind() {
		d.anyBehind.Store(true)
	}
	// Reading the text costs more than all else here, so it waits until the family is in doubt.
	isRepeat := len(c.Items) > 0 && c.Items[0].Key != ""
	if !isRepeat && f.isBehind() && d.hasNewText(s.origin, page) {
		f.streak = behindAfter - 1
		if page.Format() == "html" { // a feed is new at every URL, which says nothing for what leads to it
			f.news++
			f.host.noteNews()
		}
		return
	}
	for i := range c.Links {
		if link := &c.Links[i]; link.Refusal == nil {
			d.weigh(f, link)
		}
	}
}

// weigh handles a link from a page of f that had no news.
func (d *Detector) weigh(f *family, link *job.Link) {
	isNew := d.seen.add(binary.LittleEndian.Uint64(link.Fingerprint[:]))
	if !isNew && !f.isBehind() {
		return
	}
	to := d.family(shapeOf(link.Request))
	if isNew && to != f && !slices.ContainsFunc(f.ledTo, func(l lead) bool { return l.family == to }) {
		f.ledTo = append(f.ledTo[max(0, len(f.ledTo)-maxLeads+1):], lead{to, to.news})
	}
	switch {
	case !f.isBehind():
	case d.isCut(to):
		link.Refusal = Refusal(link.Request)
	case to.isBehind():
		link.Request.Priority -= grownPenalty
	}
}

func (d *Detector) family(s shape) *family {
	f := d.families[s]
	if f == nil {
		if len(d.families) >= maxFamilies {
			clear(d.families)
		}
		f = &family{}
		if host := (shape{origin: s.origin}); s != host {
			f.host = d.family(host)
		}
		d.families[s.clone()] = f
	}
	return f
}

func (f *family) noteNews() { f.streak, f.moved, f.news = 0, 0, f.news+1 }

// isBehind first takes in the news of the families that f has led to.
func (f *family) isBehind() bool {
	if f.streak >= behindAfter && slices.ContainsFunc(f.ledTo, func(l lead) bool { return l.family.news > l.news }) {
		f.noteNews()
		f.ledTo = nil
	}
	return f.streak >= behindAfter
}

// isCut allows a family as many pages without news as it has had before them, so that
// a large archive with a gap in it is not given up early.
func (d *Detector) isCut(f *family) bool {
	limit := d.limit
	if !d.hasItems {
		limit *= withoutItems
	}
	return f.isBehind() && (f.isPast(limit) || f.host.isPast(hostLimit*limit))
}

func (f *family) isPast(limit int) bool { return f.streak >= max(limit, f.pages-f.streak) }
