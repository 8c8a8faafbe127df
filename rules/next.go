package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// A next turns the pages of a list by one parameter of the request.
type next struct {
	at      *node
	page    *page
	param   string
	inBody  bool
	cursor  *query // nil counts up
	secrets secrets
}

// endStatuses are how sites answer a page number that is past the end of a list.
var endStatuses = []int{http.StatusBadRequest, http.StatusNotFound}

// guessed reports whether a request was made by counting up, so that no page named it.
func (nx *next) guessed(bag requestData) bool { return nx != nil && nx.cursor == nil && bag.Paged }

// turn asks for the page after this one, if there is any. It reports a repeat if
// the page is the one before over again, which is how many sites end a list.
func (nx *next) turn(p *skitter.Page, doc *document, matches field.Value, bag requestData) (repeat bool, err error) {
	switch {
	case matches.Len() > 0:
		found := digest(matches)
		if bag.Paged && found == bag.Previous {
			p.MatchNotes().Confirmed = true
			return true, nil
		}
		if bag.Skipped != nil {
			if err := nx.send(p, *bag.Skipped, requestData{Item: bag.Item, Type: bag.Type, Gap: true}); err != nil {
				return false, err
			}
		}
		bag.Previous, bag.Skipped = found, nil
	case nx.guessed(bag):
		return false, nx.foundNothing(p, bag, nx.page.isEmptyList(doc))
	case nx.cursor == nil:
		return false, nil
	default:
		bag.Previous = 0
	}
	if bag.Gap { // the list has gone on from the page after it
		return false, nil
	}
	var cursor any
	if nx.cursor != nil {
		found, err := doc.whole().first(nx.cursor)
		if err != nil || !found.Holds() {
			return false, err
		}
		cursor = found.Data()
	}
	return false, nx.askAfter(p, bag.asked(p), cursor, bag)
}

// foundNothing handles a guessed page that has no match. That may be the end of the
// list or a failure in the middle, so unless it is certain, the page after it decides.
func (nx *next) foundNothing(p *skitter.Page, bag requestData, isCertain bool) error {
	if bag.Gap {
		return &unexpectedPage{fmt.Sprintf("this page of the list has no match (HTTP %d), although the page after it has", p.Status)}
	}
	p.MatchNotes().PastTheEnd = true
	if isCertain || bag.Skipped != nil {
		return nil
	}
	asked := bag.asked(p)
	bag.Skipped = new(asked)
	return nx.askAfter(p, asked, nil, bag)
}

// isEmptyList reports whether the JSON array that each goes through is there, and empty.
func (pg *page) isEmptyList(doc *document) bool {
	each := pg.each.lone(field.KeyJSON)
	if each == nil {
		return false
	}
	path, overArray := strings.CutSuffix(strings.TrimSpace(each.String()), "[*]")
	if !overArray {
		return false
	}
	list, _ := doc.Parsed(field.JSONPath).JSON(path, selector.OnError(nil)).RawJSON()
	return string(bytes.Join(bytes.Fields(list), nil)) == "[]"
}

// askAfter sends the request that follows asked.
func (nx *next) askAfter(p *skitter.Page, asked request, cursor any, bag requestData) error {
	written := asked
	moved, err := nx.advance(&asked, cursor)
	if asked.SecretsFor != "" && nx.secrets.forged(written.text(), asked.text()) {
		err = errForged
	}
	if err != nil {
		return fmt.Errorf("%s: next: %w", nx.at.Place, err)
	}
	if !moved {
		return nil
	}
	return nx.send(p, asked, bag)
}

func (nx *next) send(p *skitter.Page, asked request, bag requestData) error {
	bag.Paged, bag.Source = true, nil
	r := asked.build(nx.page, bag)
	if nx.guessed(bag) {
		r.AllowStatus = append(r.AllowStatus, endStatuses...)
	}
	if bag.Gap {
		r.DontFilter, r.DontCache = true, true
	}
	return p.Send(r)
}

func digest(matches field.Value) uint64 {
	sum := fnv.New64a()
	for match := range matches.All() {
		_, _ = sum.Write(append([]byte(match.Selection().Get()), 0)) // a hash never fails
	}
	return sum.Sum64()
}

// advance sets the parameter in r to the cursor, or adds one to it. It reports
// false if the cursor is the one that r had.
func (nx *next) advance(r *request, cursor any) (moved bool, err error) {
	step := func(current any) any {
		value := cursor
		if nx.cursor == nil {
			value, err = increment(current)
		}
		moved = current == nil || asText(current) != asText(value)
		return value
	}
	switch body := bytes.TrimSpace(r.Body); {
	case !nx.inBody:
		r.URL = withQuery(r.URL, func(query string) string { return changeParam(query, nx.param, step) })
	case len(body) == 0:
		return false, errors.New("in: body needs a request with a form or a body, and a link has neither")
	case body[0] != '{':
		r.Body = []byte(changeParam(string(body), nx.param, step))
	default:
		var invalid error
		if r.Body, invalid = changeMember(body, nx.param, step); invalid != nil {
			return false, fmt.Errorf("the request's body: %w", invalid)
		}
	}
	return moved, err
}

// increment takes a request without the parameter for the first page, and keeps
// a number's JSON type and its leading zeros.
func increment(current any) (any, error) {
	if field.IsMissing(current) {
		return json.Number("2"), nil
	}
	text := asText(current)
	number, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return nil, fmt.Errorf("cannot count up from %.80q; for a cursor, give next its json", text)
	}
	digits := fmt.Sprintf("%0*d", len(text), number+1)
	if _, isText := current.(string); isText {
		return digits, nil
	}
	return json.Number(digits), nil
}

// changeParam rewrites one parameter of a query or form, and leaves the rest as written.
func changeParam(query, name string, change func(current any) any) string {
	params := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	for i, param := range params {
		written, value, _ := strings.Cut(param, "=")
		if key, _ := url.QueryUnescape(written); key == name {
			current, _ := url.QueryUnescape(value)
			params[i] = written + "=" + escapeQuery(asText(change(current)))
			return strings.Join(params, "&")
		}
	}
	return strings.Join(append(params, escapeQuery(name)+"="+escapeQuery(asText(change(nil)))), "&")
}

// changeMember rewrites one member of a JSON object. A name such as variables.after
// leads into a nested object, if there is one and no member has the whole name.
func changeMember(object []byte, name string, change func(current any) any) ([]byte, error) {
	var members skitter.Record
	if err := members.UnmarshalJSON(object); err != nil {
		return nil, err
	}
	current, found := members.Get(name)
	outer, rest, _ := strings.Cut(name, ".")
	inner, _ := members.Get(outer)
	if nested, ok := inner.(json.RawMessage); ok && !found {
		changed, err := changeMember(nested, rest, change)
		if err != nil {
			return nil, err
		}
		members.Set(outer, json.RawMessage(changed))
	} else {
		members.Set(name, change(current))
	}
	return members.MarshalJSON()
}
