package article

import (
	"math/bits"

	"github.com/skitter/skitter/internal/base/tree"
)

// overrule takes back the roles that the text contradicts. Sites wrap an article
// in a "form" or a "sidebar-layout", and page builders call every paragraph a "widget".
func (p *page) overrule() {
	p.overruleComments()
	p.overruleLabels()
	p.overruleWrappers()
	p.overruleAroundRichest()
	p.overruleCommonRoles()
}

// overruleComments makes comments content where there is next to nothing to comment on.
func (p *page) overruleComments() {
	p.sum(0)
	all := p.nodes[p.body].prose
	for id, n := range p.kept(p.body) {
		if p.holds(id, p.headline) || n.roles&articleBody != 0 {
			n.roles &^= comments
		}
	}
	p.sum(comments)
	onlyComments := all > shortArticle && isUnder(p.nodes[p.body].prose, 3, all)
	if story := p.articleElement(); story != tree.None && p.nodes[story].text > p.nodes[p.headline].text+shortSentence {
		onlyComments = false // a short post is still a post
	}
	if p.discussion || onlyComments {
		p.discussion = true
		p.clearRoles(comments)
	}
}

// mostProse is how much prose an element can hold and still be what its role says.
var mostProse = [...]struct {
	roles                  roles
	most, mostInDiscussion int32
}{
	{control | metadata | sharing, 120, 120},
	{caption | byline, 600, 200},
	{advert | promotion | header, 1500, 1500},
}

// overruleLabels clears the roles that suit only a short text from elements with
// a long one, and from their peers: those with the same roles at the same depth.
func (p *page) overruleLabels() {
	type peers struct {
		roles roles
		depth int32
	}
	p.sum(comments)
	depths := make([]int32, len(p.nodes))
	wrong := map[peers]roles{}
	for id, n := range p.kept(p.body) {
		if id != p.body {
			depths[id] = depths[p.doc.Parent(id)] + 1
		}
		for _, limit := range mostProse {
			if p.discussion { // where a whole post may be named after its author
				limit.most = limit.mostInDiscussion
			}
			if n.roles&limit.roles != 0 && n.prose > limit.most {
				wrong[peers{n.roles, depths[id]}] |= limit.roles
			}
		}
	}
	if len(wrong) == 0 {
		return
	}
	for id, n := range p.kept(p.body) {
		if n.roles&clutter != 0 {
			n.roles &^= wrong[peers{n.roles, depths[id]}]
		}
	}
}

// overruleWrappers clears the roles of elements that hold the bulk of the prose,
// or a fair part of it and another sign of content. It needs the sums without comments.
func (p *page) overruleWrappers() {
	total := p.nodes[p.body].prose
	for id, n := range p.kept(p.body) {
		if n.roles&clutter == 0 || n.roles&comments != 0 {
			continue
		}
		if isOver(n.prose, 80, total) ||
			isOver(n.prose, 30, total) && n.roles&(content|articleBody) != 0 ||
			isOver(n.prose, 20, total) && p.holds(id, p.headline) {
			n.roles &^= clutter
		}
	}
}

// overruleAroundRichest clears the roles around an element that has far more
// prose than the page would have without it.
func (p *page) overruleAroundRichest() {
	p.sum(clutter)
	richest := p.body
	for id, n := range p.without(p.body, comments) {
		if n.prose > p.nodes[richest].prose {
			richest = id
		}
	}
	if p.nodes[richest].prose > max(2*p.nodes[p.body].prose, shortArticle) {
		for id := richest; id != p.body; id = p.doc.Parent(id) {
			p.nodes[id].roles &^= clutter
		}
	}
}

// overruleCommonRoles clears a role whose elements together hold the bulk of the prose.
func (p *page) overruleCommonRoles() {
	const trusted = comments | hidden | navigation | footer | overlay
	p.sum(trusted)
	var prose [32]int32
	var ends [32]tree.ID // of the last element counted, so that none inside it is counted again
	for id, n := range p.without(p.body, trusted) {
		for set := n.roles & clutter; set != 0; set &= set - 1 {
			if role := bits.TrailingZeros32(uint32(set)); id >= ends[role] {
				prose[role] += n.prose
				ends[role] = p.doc.End(id)
			}
		}
	}
	bulk := int64(70)
	if p.discussion { // each post is wrapped in the names of all its parts
		bulk = 35
	}
	for role, held := range prose {
		if isOver(held, bulk, p.nodes[p.body].prose) {
			p.clearRoles(1 << role)
		}
	}
}

// overruleInListing does by text what the other rules do by prose, of which a listing has little.
func (p *page) overruleInListing() {
	p.clearRoles(teaser)
	p.sum(clutter)
	if p.nodes[p.body].text == 0 { // every word has a role, so they cannot all be right
		p.clearRoles(clutter &^ (hidden | navigation | control | overlay))
	}
	const frame = hidden | navigation | header | footer | overlay | control | sidebar | comments
	p.sum(frame)
	for id, n := range p.without(p.body, frame) {
		if id > p.headline && isOver(n.text, 30, p.nodes[p.body].text) {
			n.roles &^= clutter
		}
	}
}
