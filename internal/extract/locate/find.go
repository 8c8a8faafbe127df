package locate

import (
	"slices"
	"strings"

	"github.com/skitter/skitter/selector"
)

const (
	gainNamed     = 1.5
	gainTogether  = 3
	costOneOfMany = 1.5 // its selector has later matches, which may come first on another page
	costDependent = 8
	costInexact   = 20

	rulesPerPlace = 8 // on a whole page; in one item of a list, all are cheap to try
	unstruck      = ":not(del, s, del *, s *)"
)

// Rules returns the rules that give a value in s, the sturdiest first. Each has been run there.
func (s Scope) Rules(w Wanted) []Rule {
	if text := TextOf(w.Value); text != "" {
		w.Others = append(slices.Clip(w.Others), text)
	}
	var rules []Rule
	if top := s.node(); top != nil {
		if list, isList := w.Value.([]any); isList {
			rules = s.listRules(top, w, list)
		} else {
			rules = s.valueRules(top, w)
		}
	}
	return byCost(append(rules, s.dataRules(w)...))
}

// Has reports whether a value, or the first of a list, can be read somewhere in s.
func (s Scope) Has(w Wanted) bool {
	if top := s.node(); top != nil {
		return len(s.Page.places(top, w, firstOf(w.Value), 1)) > 0
	}
	return len(s.dataRules(w)) > 0
}

func firstOf(value any) any {
	if list, ok := value.([]any); ok && len(list) > 0 {
		return list[0]
	}
	return value
}

// read returns what a rule for w gives.
func (s Scope) read(r Rule, w Wanted) any {
	value, _ := s.Eval(r.Chain(w.After...))
	return value
}

// selectors returns the candidates for a place, with costs that suit the field.
func (s Scope) selectors(pl place, w Wanted, single bool) []candidate {
	all := candidates(s.Selection(), pl.Selection, single)
	for i, c := range all {
		all[i].cost -= affinity(c.css, w.Name)
		if dependsOn(c.css, w.Others) {
			all[i].cost += costDependent
		}
	}
	return cheapest(all)
}

func (pl place) rule(c candidate) Rule {
	r := pl.reading
	r.CSS, r.Cost, r.at = c.css+pl.suffix, r.Cost+c.cost, pl.node
	return r
}

func (s Scope) valueRules(top *node, w Wanted) (rules []Rule) {
	p := s.Page
	for _, pl := range p.places(top, w, w.Value, maxPlaces) {
		found := 0
		for _, c := range append(s.selectors(pl, w, true), path(top.Selection, pl.Selection)) {
			first := p.firstUnstruck(top, pl.node, &c)
			// A pattern passes over the matches that it does not fit.
			if first != pl.node && (pl.reading.Re == "" || found > 0) {
				continue
			}
			r := pl.rule(c)
			if !Same(s.read(r, w), w.Value) {
				if first == pl.node {
					break // so would every selector for this place
				}
				continue
			}
			if first != pl.node {
				r.Cost += costOneOfMany
			}
			if slices.ContainsFunc(slices.Collect(top.CSS(c.css).All()), func(other selector.Selection) bool {
				n := p.node(other)
				return n != pl.node && (n.size() == 0 || p.textOf(n) != p.textOf(pl.node))
			}) {
				r.Cost += costOneOfMany
			}
			rules, found = append(rules, r), found+1
			if found == rulesPerPlace && s.Match.IsPage() {
				break
			}
		}
	}
	return rules
}

// listRules finds the selectors whose matches are the members of list.
func (s Scope) listRules(top *node, w Wanted, list []any) (rules []Rule) {
	if len(list) == 0 {
		return nil
	}
	rules = s.listRulesFrom(top, w, list, list[0])
	if len(list) > 1 && !slices.ContainsFunc(rules, isExact) { // the first may be a heading, or unlike the rest
		rules = append(rules, s.listRulesFrom(top, w, list, list[len(list)/2])...)
	}
	if rules = byCost(rules); len(rules) > 0 && !slices.ContainsFunc(rules, isExact) {
		rules = append(rules, s.amended(top, w, list, rules[0])...)
	}
	return rules
}

func isExact(r Rule) bool { return !r.Inexact }

func (s Scope) listRulesFrom(top *node, w Wanted, list []any, member any) (rules []Rule) {
	for _, pl := range s.Page.places(top, w, member, maxPlaces/2) {
		exact := 0
		var last selector.Selection
		var cost float64
		for _, c := range s.selectors(pl, w, len(list) == 1 || s.Match.IsPage()) {
			r := pl.rule(c)
			r.All = true
			if len(list) == 1 && pl.tag != "li" && pl.tag != "p" && pl.tag != "a" { // it may be the list, not its member
				r.Cost += costOneOfMany
			}
			matches := top.CSS(r.CSS)
			if matches.Len() > 10*len(list)+20 || 2*matches.Len() < len(list) {
				continue
			}
			if matches.Len() != last.Len() || matches.Index(last) != 0 { // most selectors find the same as the one before
				last, cost = matches, unlikeness(s.read(r, w), list)
			}
			if cost >= noFit {
				continue
			}
			r.Cost, r.Inexact = r.Cost+cost, cost >= costInexact
			if rules = append(rules, r); !r.Inexact {
				exact++
			}
			if exact == rulesPerPlace && s.Match.IsPage() {
				break
			}
		}
	}
	return rules
}

// unlikeness is the cost of giving got for a list: by the members that it lacks and adds.
func unlikeness(got any, want []any) float64 {
	if cost := difference(got, want); cost < noFit {
		return cost
	}
	list, _ := got.([]any)
	lacking := len(missingFrom(list, want))
	if 2*lacking > len(want) {
		return noFit
	}
	added := len(list) - (len(want) - lacking)
	return costInexact + 40*float64(lacking)/float64(len(want)) + 20*float64(added)/float64(len(list))
}

// missingFrom returns the members of want that list does not have.
func missingFrom(list, want []any) (missing []any) {
	have := map[string]int{}
	for _, member := range list {
		have[squeeze(TextOf(Abridge(member)))]++
	}
	for _, member := range want {
		key := squeeze(TextOf(Abridge(member)))
		have[key]--
		if have[key] < 0 {
			missing = append(missing, member)
		}
	}
	return missing
}

// amended makes a rule exact that lacks members of another sort, such as headings, or
// that has some too many.
func (s Scope) amended(top *node, w Wanted, list []any, near Rule) (rules []Rule) {
	got, _ := s.read(near, w).([]any)
	if near.at == nil || strings.Contains(near.CSS, "::") {
		return nil
	}
	try := func(css string, cost float64) {
		r := near
		r.CSS, r.Inexact, r.Cost = css, false, near.Cost-unlikeness(got, list)+cost
		if Same(s.read(r, w), list) {
			rules = append(rules, r)
		}
	}
	if missing := missingFrom(got, list); len(missing) > 0 {
		others := byCost(s.listRulesFrom(top, w, missing, missing[0]))
		for _, other := range others[:min(len(others), rulesPerPlace)] {
			try(near.CSS+", "+other.CSS, other.Cost)
		}
		return rules
	}
	try(near.CSS+":not(:empty)", 1)
	for match := range top.CSS(near.CSS).All() {
		if len(missingFrom(list, []any{match.Text()})) == 0 {
			continue
		}
		meaningful, looks := classesOf(match)
		for _, class := range append(meaningful, looks...) {
			try(near.CSS+":not(."+identifier(class)+")", costClass)
		}
		for _, inner := range s.Page.node(match).children {
			try(near.CSS+":not(:has("+cheapest(steps(inner.Selection, false))[0].css+"))", costTag)
		}
		break
	}
	return rules
}

// Nearest returns the text on the page that is most like text, or "".
func (p *Page) Nearest(text string) (nearest string) {
	want, best := pairsOf(squeeze(text)), 0.35
	consider := func(squeezed string, shown func() string) {
		if len(squeezed) > 3*len(text)+10 {
			return
		}
		have, shared := pairsOf(squeezed), 0
		for pair := range have {
			if want[pair] {
				shared++
			}
		}
		if likeness := 2 * float64(shared) / float64(len(want)+len(have)); likeness > best {
			nearest, best = shown(), likeness
		}
	}
	for _, n := range p.nodes {
		consider(p.textOf(n), n.Text)
	}
	if p.format == "json" {
		walkJSON(p.root, nil, func(leaf selector.Selection, _ jsonPath) { consider(squeeze(leaf.Text()), leaf.Text) })
	}
	return nearest
}

// pairsOf returns the pairs of neighbouring characters in text, its two ends included.
func pairsOf(text string) map[[2]rune]bool {
	pairs, previous := map[[2]rune]bool{}, ' '
	for _, r := range text + " " {
		pairs[[2]rune{previous, r}], previous = true, r
	}
	return pairs
}

// Together ranks the rules for each value of one item again, given each other. A page may
// repeat a value in its heading or its metadata, but only the block that has the item's
// other values too is sure to be about the item.
func (p *Page) Together(fields [][]Rule) {
	blocks, things := map[*node]int{}, map[string]int{}
	thingOf := func(r Rule) string { thing, _, _ := strings.Cut(r.Schema, "."); return thing }
	for _, rules := range fields {
		counted, countedThings := map[*node]bool{}, map[string]bool{"": true}
		for _, r := range rules {
			if r.Cost > rules[0].Cost+2*gainTogether {
				break
			}
			for n := r.at; n != nil && !counted[n] && n.tag != "head"; n = n.parent {
				blocks[n], counted[n] = blocks[n]+1, true
			}
			if thing := thingOf(r); !countedThings[thing] {
				things[thing], countedThings[thing] = things[thing]+1, true
			}
		}
	}
	var block *node
	for _, n := range p.nodes { // a later one is deeper, or as good
		if 2*blocks[n] > len(fields) && blocks[n] >= 3 && (block == nil || n.size() < block.size()) {
			block = n
		}
	}
	for i, rules := range fields {
		for j, r := range rules {
			if r.at != nil && block != nil && block.holds(r.at) {
				rules[j].Cost -= gainTogether
			} else if r.Schema != "" && 2*things[thingOf(r)] > len(fields) {
				rules[j].Cost -= gainTogether
			}
		}
		fields[i] = byCost(rules)
	}
}

// firstUnstruck returns the first match of c. If that is struck out and is not the wanted
// node, it first narrows c to pass over such matches.
func (p *Page) firstUnstruck(top, wanted *node, c *candidate) *node {
	first := p.node(top.CSS(c.css, selector.FirstOnly()))
	if first == nil || first == wanted || !p.isStruck(first) {
		return first
	}
	c.css, c.cost = c.css+unstruck, c.cost+1
	return p.node(top.CSS(c.css, selector.FirstOnly()))
}
