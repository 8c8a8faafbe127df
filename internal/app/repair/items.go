package repair

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/locate"
)

const (
	maxMatches  = 500 // of one page, in which an item is looked for
	maxTeachers = 3   // items from which an each is made
	minAnchor   = 3   // bytes of a value that tells an item from the others
)

// An instance is an old item, and the part of a page where it is now.
type instance struct {
	locate.Scope
	item item
}

// A sighting is an old item that is somewhere on a page.
type sighting struct {
	page    *page
	item    item
	anchors []locate.Wanted // the values that tell it from the others
}

// wanted returns what to look for, to find a value that the steps after the first made.
func wanted(name string, chain *field.Chain, value any) locate.Wanted {
	return locate.Wanted{Name: name, Value: value, After: append([]field.Step{}, chain.Steps[1:]...)}
}

// instances finds the old items again, and repairs each if need be. It reports false if the
// fields cannot be judged, because each is broken.
func (rp *repairer) instances() (all []instance, ok bool) {
	if rp.Each == nil {
		return rp.wholeInstances(), true
	}
	if !rp.canJudge(rp.Each) {
		return nil, false
	}
	seen := rp.sightings()
	all = place(seen, rp.Each)
	matches, oldMatches := rp.count(rp.Each)
	switch {
	case len(seen) > 0 && 3*len(all) >= 2*len(seen) && !rp.hasStrays(rp.Each, all):
		return all, true
	case len(seen) < 2 && (matches > 0 || oldMatches == 0): // the list has moved on
		rp.checkBlind()
		return all, true
	case len(seen) < 2:
		rp.giveUp("each", rp.Each.Source(), "it matches nothing, and the items of the last good run are no longer on their pages")
		return nil, false
	}
	return rp.repairEach(seen, all, 2*matches >= oldMatches)
}

// wholeInstances leaves out a page that has none of its values: its item has been removed.
func (rp *repairer) wholeInstances() (all []instance) {
	var emptied []instance
	for _, p := range rp.pages {
		if len(p.items) == 0 {
			continue
		}
		in := instance{p.Whole(), p.items[0]}
		if slices.ContainsFunc(rp.Fields, func(f *field.Field) bool {
			if old := in.item[f.Name]; rp.canJudge(f.Chain) && !field.IsMissing(old) {
				now, _ := in.Eval(f.Chain)
				return !field.IsMissing(now) || in.Has(wanted(f.Name, f.Chain, old))
			}
			return false
		}) {
			all = append(all, in)
		} else {
			emptied = append(emptied, in)
		}
	}
	if len(emptied) > len(all) || len(rp.Fields) == 1 { // it is rather the values that have gone
		return append(all, emptied...)
	}
	return all
}

// sightings looks for each old item on every page, since items move between the pages of a list.
func (rp *repairer) sightings() (all []sighting) {
	uses := map[string]int{}
	for _, p := range rp.pages {
		for _, it := range p.items {
			for name, value := range it {
				uses[name+"="+locate.TextOf(value)]++
			}
		}
	}
	for _, p := range rp.pages {
		for _, it := range p.items {
			anchors := rp.anchors(it, uses)
			for _, on := range slices.Concat([]*page{p}, rp.pages) {
				if len(anchors) > 0 && (on == p || len(anchors[0].After) == 0) && on.Whole().Has(anchors[0]) {
					all = append(all, sighting{on, it, anchors})
					break
				}
			}
		}
	}
	return all
}

// anchors returns the values of an item that no other has, the most telling first.
func (rp *repairer) anchors(it item, uses map[string]int) (anchors []locate.Wanted) {
	for _, f := range rp.Fields {
		value := it[f.Name]
		if text := locate.TextOf(value); rp.canJudge(f.Chain) && !f.Chain.FromPage && !f.Chain.All && uses[f.Name+"="+text] == 1 &&
			(len(text) >= minAnchor || f.Name == "id") {
			anchors = append(anchors, wanted(f.Name, f.Chain, value))
		}
	}
	weight := func(w locate.Wanted) int {
		if isVolatile(w.Value) {
			return 0
		}
		return min(len(locate.TextOf(w.Value)), 30) + 30*(1-min(len(w.After), 1))
	}
	slices.SortStableFunc(anchors, func(a, b locate.Wanted) int { return weight(b) - weight(a) })
	// A field that has left the site must not hide the items.
	return slices.DeleteFunc(anchors, func(w locate.Wanted) bool { return !rp.isStillShown(w.Name) })
}

// isStillShown reports whether any of a field's first few old values is still on its page.
func (rp *repairer) isStillShown(name string) bool {
	shown, known := rp.shown[name]
	if !known {
		f := rp.Fields[slices.IndexFunc(rp.Fields, func(f *field.Field) bool { return f.Name == name })]
		shown = slices.ContainsFunc(rp.pages, func(p *page) bool {
			return slices.ContainsFunc(p.items, func(it item) bool {
				return !field.IsMissing(it[name]) && p.Whole().Has(wanted(name, f.Chain, it[name]))
			})
		})
		rp.shown[name] = shown
	}
	return shown
}

// place returns the sightings that are each in a match of their own.
func place(seen []sighting, each *field.Chain) (all []instance) {
	type spot struct {
		page  *page
		match int
	}
	matches, taken := map[*page][]locate.Scope{}, map[spot]int{}
	var spots []spot
	for _, s := range seen {
		if matches[s.page] == nil {
			found := s.page.Whole().Every(each)
			matches[s.page] = found[:min(len(found), maxMatches)]
		}
		best, most := -1, 0
		for i, match := range matches[s.page] {
			if !match.Has(s.anchors[0]) {
				continue
			}
			if held := len(slices.DeleteFunc(slices.Clone(s.anchors), func(w locate.Wanted) bool { return !match.Has(w) })); held > most {
				best, most = i, held
			}
			if most == len(s.anchors) {
				break
			}
		}
		if best >= 0 {
			all, spots = append(all, instance{matches[s.page][best], s.item}), append(spots, spot{s.page, best})
			taken[spot{s.page, best}]++
		}
	}
	var alone []instance
	for i, in := range all {
		if taken[spots[i]] == 1 {
			alone = append(alone, in)
		}
	}
	return alone
}

// count returns how many matches an each has on all the pages, and how many it had.
func (rp *repairer) count(each *field.Chain) (now, before int) {
	for _, p := range rp.pages {
		now, before = now+len(p.Whole().Every(each)), before+p.old.Count
	}
	return now, before
}

// checkBlind reports the fields that are empty in items whose old values are not known.
func (rp *repairer) checkBlind() {
	for _, f := range rp.Fields {
		filled, wasFilled, known := false, 0, 0
		for _, p := range rp.pages {
			for _, it := range p.items {
				known++
				if !field.IsMissing(it[f.Name]) {
					wasFilled++
				}
			}
			filled = filled || slices.ContainsFunc(p.Whole().Every(rp.Each), func(s locate.Scope) bool {
				value, _ := s.Eval(f.Chain)
				return !field.IsMissing(value)
			})
		}
		if !filled && 2*wasFilled > known && rp.isWatched(f) {
			rp.giveUp("field "+f.Name, f.Chain.Source(), "it finds nothing, and the items of the last good run are no longer on their pages")
		}
	}
}

// repairEach is given the instances of the present each, and whether that has enough matches.
func (rp *repairer) repairEach(seen []sighting, present []instance, isPlentiful bool) ([]instance, bool) {
	type attempt struct {
		keys      []locate.Key
		instances []instance
		matches   int
		cost      float64
	}
	source, teachers := rp.Each.Source(), min(maxTeachers, (len(seen)+1)/2)
	var attempts []attempt
	tried := map[string]bool{}
	for _, s := range seen[:teachers] {
		for _, r := range eachRules(s, source, seen) {
			keys := r.Searches()
			if len(keys) > 1 || tried[keys[0].Text] {
				continue
			}
			tried[keys[0].Text] = true
			chain := r.Chain(rp.Each.Steps[1:]...)
			a := attempt{keys: keys, instances: place(seen, chain)}
			now, before := rp.count(chain)
			if 5*len(a.instances) >= 4*len(seen) && len(a.instances) > teachers && 2*now >= before && now <= 2*before+2 && !rp.hasStrays(chain, a.instances) {
				a.matches, a.cost = now, r.Cost+40*float64(max(now-before, before-now))/float64(before)+40*float64(len(seen)-len(a.instances))/float64(len(seen))
				attempts = append(attempts, a)
			}
		}
	}
	if len(attempts) == 0 && isPlentiful && len(present) > 0 {
		return present, true
	} else if len(attempts) == 0 {
		rp.giveUp("each", source, "found no selector that gives the items of the last good run one match each")
		return nil, false
	}
	best := slices.MinFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.cost, b.cost) })
	_, before := rp.count(rp.Each)
	rp.propose("each", source, best.keys,
		fmt.Sprintf("made from %s; it gives %d of %d others a match of their own", console.Count(int64(teachers), "item"), len(best.instances)-teachers, len(seen)-teachers),
		fmt.Sprintf("it has %d matches on %s, which gave %s", best.matches, console.Count(int64(len(rp.pages)), "page"), console.Count(int64(before), "item")))
	return best.instances, true
}

func eachRules(s sighting, source *field.Step, seen []sighting) []locate.Rule {
	list := s.page.List(s.anchors)
	if list == nil {
		return nil
	}
	if row := list.Example.Selection(); source.Key == "table" && row.Name() == "tr" { // its fields read columns
		var rules []locate.Rule
		for _, table := range locate.Element(s.page.Root(), row.XPath("ancestor::table[1]")) {
			rules = append(rules, locate.Rule{Table: table.CSS, Cost: float64(len(rules))})
		}
		return rules
	}
	const few = 4
	around := list.Around(scopesOn(s.page, place(seen, list.Each[0].Chain())))
	return slices.Concat(list.Each[:min(len(list.Each), few)], around[:min(len(around), few)])
}

func scopesOn(p *page, instances []instance) (scopes []locate.Scope) {
	for _, in := range instances {
		if in.Page == p.Page {
			scopes = append(scopes, in.Scope)
		}
	}
	return scopes
}

// hasStrays reports whether an each has more matches than a page had items, some of them
// away from the old ones. Those may be related products.
func (rp *repairer) hasStrays(each *field.Chain, instances []instance) bool {
	return slices.ContainsFunc(rp.pages, func(p *page) bool {
		matches := p.Whole().Every(each)
		apart := locate.Apart(matches, scopesOn(p, instances))
		return len(matches) > p.old.Count && apart > 0 && len(matches)-apart >= p.old.Count*9/10 && rp.Where == nil
	})
}
