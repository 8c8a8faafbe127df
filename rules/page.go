package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/allowance"
	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/selector"
)

// A page is one kind of page.
type page struct {
	name        string
	at          *node
	program     *program
	format      string // "" goes by the content type
	expect      *query
	follows     []*follow
	next        *next
	each, where *query
	fields      []*field
	then        *then
	render      *rendering
	contracts   []contract

	reading  clue.Reading
	eachName string // for the checks
}

func (c *compiler) compilePages(n *node) {
	pairs := c.namedPairs(n, "pages")
	for _, pair := range pairs {
		if !plainName.MatchString(pair.Key.Text) {
			c.refuse(pair.Key, "a page kind's name may have only letters, digits, _ and -")
		}
		c.pages = append(c.pages, &page{name: pair.Key.Text, at: pair.Key, program: c.program})
	}
	objects := make([]object, len(pairs))
	for i, pair := range pairs {
		if pair.Value.Kind == yamltree.Null {
			c.refuse(pair.Key, "the page kind %s is empty; indent its fields or follow under it, or write {} for a page that is only downloaded", pair.Key.Text)
			continue
		}
		objects[i] = c.object(pair.Value, pageShape)
		c.compilePage(c.pages[i], objects[i])
		c.pages[i].prepareClues()
	}
	for i, pg := range c.pages {
		for _, n := range members(objects[i]["contracts"]) {
			pg.contracts = append(pg.contracts, c.contract(n, pg))
		}
	}
}

func (c *compiler) compilePage(pg *page, o object) {
	pg.format = c.choice(o["parse"], "parse", formats...)
	pg.render = c.rendering(o["render"], pg)
	if n := o["expect"]; n != nil && !c.isBlank(c.shorthand(n, queryShape, "css")) {
		pg.expect = c.loneQuery(n)
		c.checkFormat(pg.expect, pg.format)
	}
	pg.each, pg.where = c.loneQuery(o["each"]), c.loneQuery(o["where"])
	c.checkFormat(pg.each, pg.format)
	c.checkInScope(pg.where, pg, "")
	for _, n := range members(o["follow"]) {
		pg.follows = append(pg.follows, c.follow(n, pg))
	}
	for _, pair := range c.namedPairs(o["fields"], "fields") {
		pg.fields = append(pg.fields, c.field(pair, pg))
	}
	pg.next, pg.then = c.next(o["next"], pg), c.then(o["then"], pg)
	switch {
	case o["fields"] != nil || o["then"] != nil:
	case o["where"] != nil:
		c.refuse(o["where"], "where chooses items, but this page has no fields; add them")
	case o["each"] != nil && o["next"] == nil:
		c.refuse(o["each"], "each makes items, but this page has no fields; add them")
	}
}

// checkInScope checks a query that is relative to an item's match.
func (c *compiler) checkInScope(q *query, pg *page, fix string) {
	if pg.each != nil {
		c.checkRelative(q, fix)
	} else {
		c.checkFormat(q, pg.format)
	}
}

// handle is the callback of this kind of page.
func (pg *page) handle(p *skitter.Page) error {
	bag, err := unpack(p.Request)
	if err != nil {
		return err
	}
	meter := allowance.From(p.Context())
	if err = pg.read(p, bag); err != nil || meter.Err() != nil {
		err = cmp.Or(meter.Err(), err)
		meter.Reset() // so that a carried item can still go on
	}
	s := p.Crawler().Settings()
	if unexpected, ok := errors.AsType[*unexpectedPage](err); ok {
		if s.Bool("RETRY_ENABLED") && p.Request.Retries < s.Int("RETRY_TIMES") {
			return p.Retry(unexpected.Error())
		}
		err = &skitter.Refusal{Fate: skitter.FateFailed, Reason: unexpected.Error()}
	}
	return failPage(p, bag, err)
}

// An unexpectedPage came with a good status, and yet is not one of its kind.
// It is retried, and then fails.
type unexpectedPage struct{ reason string }

func (u *unexpectedPage) Error() string { return u.reason }

func (pg *page) read(p *skitter.Page, bag baggage) error {
	if bag.Source != nil && slices.Contains(staleStatuses, p.Status) {
		return pg.goBack(p, bag)
	}
	if pg.next.guessed(bag) && slices.Contains(endStatuses, p.Status) {
		return pg.next.foundNothing(p, bag, false)
	}
	doc := newDocument(p.Response, pg.format)
	doc.meter = allowance.From(p.Context())
	if doc.format == "csv" && pg.format == "" && pg.wantsMarkup() {
		doc.format = "html" // a link has led to a download
	}
	if pg.render != nil && p.Rendered {
		harvest, err := pg.render.harvest(p)
		if err != nil {
			return err
		}
		doc.json = &harvest
	}
	matches, err := pg.matches(p, doc)
	if pg.expect != nil && !finds(doc.whole().find(pg.expect, allMatches)) {
		return &unexpectedPage{fmt.Sprintf("expect (%s) of %s matches nothing", pg.expect.at.Text, pg.name)}
	} else if err != nil {
		return err
	}
	clue.From(p.Context()).Confirmed = pg.expect != nil
	if bag.Refused != nil {
		return pg.callAgain(p, doc, bag)
	}
	if pg.each != nil {
		clue.From(p.Context()).Tried(pg.eachName, matches.Len() > 0)
	}
	if pg.next != nil {
		if repeat, err := pg.next.turn(p, doc, matches, bag); repeat || err != nil {
			return err
		}
	}
	for _, f := range pg.follows {
		if err := f.run(p, doc); err != nil {
			return err
		}
	}
	if len(pg.fields) == 0 && pg.then == nil && bag.Item == nil {
		return nil
	}
	return pg.scrape(p, doc, matches, bag)
}

// wantsMarkup reports whether the page's rules can only be meant for HTML or XML.
func (pg *page) wantsMarkup() bool {
	if pg.each != nil {
		return pg.each.language != "json"
	}
	return !slices.ContainsFunc(pg.fields, func(f *field) bool { return f.path != nil && f.markup == nil }) &&
		!slices.ContainsFunc(pg.follows, func(f *follow) bool { return f.query != nil && f.query.language == "json" })
}

// matches returns what `each` finds, which in a table is by default every row.
func (pg *page) matches(p *skitter.Page, doc *document) (matches selector.Selection, err error) {
	if doc.format == "csv" {
		rows, err := readCSV(p, pg.columns())
		if doc.json = &rows; err != nil || pg.each == nil {
			return rows.JSON("$[*]"), err
		}
	}
	if pg.each == nil {
		return matches, nil
	}
	matches = doc.whole().find(pg.each, allMatches)
	return matches, pg.each.explain(matches.Err())
}

// scrape makes the page's items.
func (pg *page) scrape(p *skitter.Page, doc *document, matches selector.Selection, bag baggage) error {
	count, made := matches.Len(), 0
	if pg.each == nil && doc.format != "csv" {
		count = 1
	}
	for i := range count {
		s := scope{doc, matches.At(i)}
		if s.match.Kind() == selector.KindNull {
			continue
		}
		if pg.where != nil {
			found := s.find(pg.where, allMatches)
			if found.Err() != nil {
				return pg.where.explain(found.Err())
			}
			if !finds(found) {
				continue
			}
		}
		if err := doc.meter.Err(); err != nil {
			return err
		}
		if err := pg.makeItem(p, s, bag); err != nil {
			return err
		}
		made++
	}
	if made == 0 && bag.Item != nil && !bag.Paged {
		emitPartial(p, bag.item(pg), pg, "its page has no match")
	}
	return nil
}

// makeItem drops an item that is invalid. Its error is a page that cannot be read.
func (pg *page) makeItem(p *skitter.Page, s scope, bag baggage) error {
	item, notes, reading := bag.item(pg), clue.From(p.Context()), pg.reading
	reading.Type = item.Type
	notes.Read(reading)
	if valid, err := fillAll(p, s, pg.fields, item, notes); !valid {
		return err
	}
	if pg.then != nil {
		return pg.carry(p, s, item, bag)
	}
	p.Emit(item)
	return nil
}

// fillAll sets the fields in item, and drops it if one of them makes it invalid.
func fillAll(p *skitter.Page, s scope, fields []*field, item *skitter.Record, notes *clue.Notes) (valid bool, err error) {
	for _, f := range fields {
		err := f.fill(item, s, notes)
		if s.json != nil && s.json.Err() != nil {
			return false, s.json.Err()
		}
		if err != nil {
			notes.Refused(item.Type, f.name)
			p.Drop(err)
			return false, nil
		}
	}
	return true, nil
}
