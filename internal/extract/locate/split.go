package locate

import (
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/extract/field"
)

// maxTail is how many siblings after an item's first element may belong to it.
const maxTail = 3

// splitList returns a list whose items have no element of their own, as with a dt and its dd,
// or two rows of a table. Its each finds the first element of each item. It returns nil unless
// the example then has more than toBeat of the values.
func (p *Page) splitList(wanted []Wanted, toBeat int) *List {
	var best *record
	var bestTail []*node
	var bestHolds []bool
	for _, r := range p.records(wanted) {
		tail, holds, held := p.valuesAfter(r, wanted)
		if len(tail) == 0 || held < toBeat || held == toBeat && (best == nil || r.cost >= best.cost) {
			continue
		}
		p.findPeers(r)
		r.peers = filter(r.peers, func(peer *node) bool { return isLike(peer, r.node, false) })
		r.whole = len(filter(r.peers, func(peer *node) bool {
			own := tailOf(peer)
			return len(own) >= len(tail) && slices.EqualFunc(own[:len(tail)], tail, func(a, b *node) bool { return isLike(a, b, false) })
		}))
		if r.whole >= minListItems && 3*r.whole >= 2*len(r.peers) {
			best, bestTail, bestHolds, toBeat = r, tail, holds, held
		}
	}
	if best == nil {
		return nil
	}
	l := p.listOf(best)
	if l != nil {
		l.tail, l.Holds = bestTail, bestHolds
	}
	return l
}

// valuesAfter returns the siblings up to the last that has a value which r lacks, and which
// of the values r and they hold together.
func (p *Page) valuesAfter(r *record, wanted []Wanted) (tail []*node, holds []bool, held int) {
	after := tailOf(r.node)
	holds, held = make([]bool, len(wanted)), r.held
	for i, w := range wanted {
		holds[i] = r.values[i] != nil
		if _, isList := w.Value.([]any); holds[i] || isList {
			continue
		}
		if at := slices.IndexFunc(after, func(n *node) bool { return p.scopeOf(n).Has(w) }); at >= 0 {
			tail, holds[i], held = after[:max(len(tail), at+1)], true, held+1
		}
	}
	return tail, holds, held
}

// tailOf returns the few siblings between n and the next element like it.
func tailOf(n *node) []*node {
	siblings := n.parent.children
	i, _ := slices.BinarySearchFunc(siblings, n.index, func(s *node, index int) int { return s.index - index })
	after := siblings[i+1 : min(len(siblings), i+1+maxTail)]
	if end := slices.IndexFunc(after, func(s *node) bool { return isLike(s, n, false) }); end >= 0 {
		return after[:end]
	}
	return after
}

func (p *Page) scopeOf(n *node) Scope { return Scope{p, field.Match(n.Selection)} }

// tailRules returns the rules for a value in the siblings that follow the example.
func (l *List) tailRules(w Wanted) (rules []Rule) {
	items := l.Items[:min(len(l.Items), maxAligned)]
	steps := []string{":scope"}
	for _, sibling := range l.tail {
		steps = append(steps, typeSelector(sibling.Selection))
		path := strings.Join(steps, " + ")
		inner := l.Example.Page.scopeOf(sibling).Rules(w)
		for _, r := range inner[:min(len(inner), maxPlaces)] {
			if _, suffix, _ := strings.Cut(r.CSS, "::"); r.at == sibling {
				r.CSS = strings.TrimSuffix(path+"::"+suffix, "::")
			} else {
				r.CSS = path + " " + strings.TrimPrefix(r.CSS, ":scope ")
			}
			if !Same(l.Example.read(r, w), w.Value) {
				continue
			}
			for _, item := range items {
				if field.IsMissing(item.read(r, w)) {
					r.Cost += 10 / float64(len(items))
				}
			}
			rules = append(rules, r)
		}
	}
	return byCost(rules)
}
