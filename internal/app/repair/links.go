package repair

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/locate"
	"github.com/skitter/skitter/internal/extract/nextpage"
	"github.com/skitter/skitter/internal/extract/outline"
)

var (
	everyLink = locate.Rule{CSS: "[href]"}.Chain()
	saysNext  = regexp.MustCompile(`(?i)next|older`)
)

// linksBy returns the links that a rule would give on a page, if it had this chain.
func linksBy(link outline.Link, chain *field.Chain, p *page) []string {
	links := slices.DeleteFunc(p.Whole().Links(chain), func(url string) bool {
		return link.Passes != nil && !link.Passes(url) || link.Key == "next" && url == p.URL
	})
	if link.Key == "next" {
		return links[:min(len(links), 1)]
	}
	return links
}

func oldLinks(p *page, kind string) outline.Links {
	if links := p.old.Links[kind]; links != nil {
		return *links
	}
	return outline.Links{}
}

// owed returns the old links of a page that only this rule can have given, and those of
// them that the page still has.
func (rp *repairer) owed(link outline.Link, p *page) (all, present []string) {
	all = slices.DeleteFunc(slices.Clone(oldLinks(p, link.To).URLs), func(url string) bool { return link.Passes != nil && !link.Passes(url) })
	for _, other := range rp.Links {
		if other.Chain != link.Chain && other.To == link.To {
			given := linksBy(other, other.Chain, p)
			all = slices.DeleteFunc(all, func(url string) bool { return slices.Contains(given, url) })
		}
	}
	onPage := p.Whole().Links(everyLink)
	if p.Format() != "html" {
		return all, slices.DeleteFunc(slices.Clone(all), func(url string) bool { return !p.Whole().Has(locate.Wanted{Value: url}) })
	}
	return all, slices.DeleteFunc(slices.Clone(all), func(url string) bool { return !slices.Contains(onPage, url) })
}

func shared(a, b []string) int {
	return len(slices.DeleteFunc(slices.Clone(a), func(url string) bool { return !slices.Contains(b, url) }))
}

// repairLink judges a follow or a next by the links that its pages led to.
func (rp *repairer) repairLink(link outline.Link) {
	source := link.Chain.Source()
	owed := map[*page][]string{}
	var teacher *page
	total, present, given, kept := 0, 0, 0, 0
	for _, p := range rp.pages {
		all, still := rp.owed(link, p)
		now := linksBy(link, link.Chain, p)
		owed[p], total, present, given, kept = still, total+len(all), present+len(still), given+len(now), kept+shared(still, now)
		if teacher == nil && len(still) > 0 {
			teacher = p
		}
	}
	switch {
	case total == 0, present > 0 && 3*kept >= 2*present, present == 0 && given > 0:
		return
	case present == 0:
		rp.giveUp(link.Key, source, "it matches nothing, and the links of the last good run are no longer on their pages")
		return
	case slices.ContainsFunc(rp.findings, func(f Finding) bool { return f.to == link.To }):
		rp.giveUp(link.Key, source, "another broken rule leads to %s pages too, and it is not known which gave which links", link.To)
		return
	}
	type attempt struct {
		rule          locate.Rule
		right, others int
	}
	var attempts []attempt
	for _, r := range linkRules(teacher, owed[teacher]) {
		right, others, ok := rp.tryLink(link, r.Chain(link.Chain.Steps[1:]...), owed)
		// One link can be anywhere, so its selector must speak for it.
		if ok && (right > 1 || saysNext.MatchString(r.Searches()[0].Text)) {
			r.Cost += 80*float64(present-right)/float64(present) + 30*float64(others)/float64(right+others)
			attempts = append(attempts, attempt{r, right, others})
		}
	}
	if len(attempts) == 0 {
		rp.giveUp(link.Key, source, "found no selector that gives the links of the last good run, and only their like")
		return
	}
	best := slices.MinFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.rule.Cost, b.rule.Cost) })
	rp.propose(link.Key, source, best.rule.Searches(),
		fmt.Sprintf("made from %s; on %s it gives %d of the %s still there, and %d new", where(teacher.Whole()),
			console.Count(int64(len(rp.pages)), "page"), best.right, console.Count(int64(present), "old link"), best.others))
	rp.findings[len(rp.findings)-1].to = link.To
}

func linkRules(p *page, links []string) (rules []locate.Rule) {
	if p.Format() == "html" {
		rules = p.LinkRules(links)
		return rules[:min(len(rules), maxCandidates)]
	}
	var value any = links[0]
	if len(links) > 1 {
		list := make([]any, len(links))
		for i, link := range links {
			list[i] = link
		}
		value = list
	}
	for _, r := range p.Whole().Rules(locate.Wanted{Value: value}) {
		r.Type, r.All = "", false
		if len(r.Searches()) == 1 {
			rules = append(rules, r)
		}
	}
	return rules
}

// tryLink counts the old links that a chain gives, and the others. It reports false if on
// some page it misses the old ones, or gives links of another sort.
func (rp *repairer) tryLink(link outline.Link, chain *field.Chain, owed map[*page][]string) (right, others int, ok bool) {
	shapes := map[string]bool{}
	for _, p := range rp.pages {
		for _, url := range oldLinks(p, link.To).URLs {
			shapes[locate.ShapeOf(url)] = true
		}
	}
	for _, p := range rp.pages {
		old, now := oldLinks(p, link.To), linksBy(link, chain, p)
		held := shared(owed[p], now)
		added := max(0, len(now)-shared(now, old.URLs)-(old.Count-len(old.URLs)))
		if 10*held < 9*len(owed[p]) || len(now) > 2*old.Count+2 {
			return 0, 0, false
		}
		if link.To != rp.Name && added > 0 && len(now) > old.Count+old.Count/20 && len(owed[p]) == len(old.URLs) && isApart(p, chain, old.URLs) {
			return 0, 0, false
		}
		if link.Key == "next" && added > 0 && now[0] != nextpage.Find(p.Root(), p.URL, p.Resolve) {
			return 0, 0, false
		}
		if old.Count == len(old.URLs) && slices.ContainsFunc(now, func(url string) bool { return url != p.URL && !shapes[locate.ShapeOf(url)] }) {
			return 0, 0, false
		}
		right, others = right+held, others+added
	}
	return right, others, right > 0
}

// isApart reports whether a chain finds links away from the old ones, as those of related products are.
func isApart(p *page, chain *field.Chain, old []string) bool {
	matches := p.Whole().Every(chain)
	return locate.Apart(matches, slices.DeleteFunc(slices.Clone(matches), func(s locate.Scope) bool { return !slices.Contains(old, p.Link(s.Selection())) })) > 0
}

// repairThen treats an item's link as a field, whose old value is the link in the item that led on.
func (rp *repairer) repairThen(link outline.Link, instances []instance) {
	s := &search{name: "link", chain: field.NewChain(append(slices.Clone(link.Chain.Steps), locate.AsLink()), false, link.Chain.FromPage)}
	var led []string
	for _, p := range rp.pages {
		led = append(led, oldLinks(p, link.To).URLs...)
	}
	given := 0
	for _, in := range instances {
		given += len(in.Links(link.Chain))
		for _, anchor := range in.Every(everyLink) {
			if url := in.Page.Link(anchor.Selection()); url != in.Page.URL && slices.Contains(led, url) {
				s.filled = append(s.filled, known{Scope: in.Scope, old: url})
				break
			}
		}
	}
	if len(s.filled) == 0 && len(instances) > 0 && len(led) > 0 && given == 0 {
		rp.giveUp(link.Key, link.Chain.Source(), "it matches nothing, and the links of the last good run are no longer in their items")
	}
	rp.repairValue(link.Key, s)
}
