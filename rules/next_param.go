package rules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A paramPager counts one parameter up, or sets it to a cursor.
type paramPager struct {
	param  string
	step   int    // 0 counts pages, of which the first is 1
	cursor *query // nil counts
}

func (pp paramPager) after(t *turn) (*request, error) {
	var cursor any
	if pp.cursor != nil {
		found, err := t.find(pp.cursor)
		if err != nil || !found.Holds() {
			return nil, err
		}
		cursor = found.Data()
	}
	var moved bool
	var notANumber error
	r := t.asked
	err := r.setParam(pp.param, t.inBody, func(current any) any {
		value := cursor
		if pp.cursor == nil {
			value, t.bag.Number, notANumber = increment(current, pp.step)
		}
		moved = current == nil || asText(current) != asText(value)
		return value
	})
	if err = cmp.Or(err, notANumber); err != nil || !moved {
		return nil, err
	}
	return &r, nil
}

// find returns the first result of q on the page, and tells the checks if there was none.
func (t *turn) find(q *query) (field.Value, error) {
	found, err := t.doc.whole().first(q)
	t.doc.env.Notes.Tried(t.name, found.Len() > 0)
	return found, err
}

// increment keeps a number's JSON type and its leading zeros.
func increment(current any, step int) (value any, number uint64, err error) {
	if field.IsMissing(current) {
		current = json.Number(strconv.Itoa(firstNumber(step)))
	}
	text := asText(current)
	if number, err = strconv.ParseUint(text, 10, 63); err != nil {
		return nil, 0, fmt.Errorf("cannot count up from %.80q; for a cursor, give next its json", text)
	}
	number += uint64(max(step, 1))
	digits := fmt.Sprintf("%0*d", len(text), number)
	if _, isText := current.(string); isText {
		return digits, number, nil
	}
	return json.Number(digits), number, nil
}

// firstNumber is that of a request which does not say: page 1, or offset 0.
func firstNumber(step int) int { return 1 - min(step, 1) }

// A pathPager counts in a URL that the file wrote.
type pathPager struct {
	url  template
	step int
}

func (pp pathPager) after(t *turn) (*request, error) {
	if t.bag.First == nil {
		t.bag.First = &request{URL: t.p.URL}
		t.bag.Number = pp.numberOf(t)
	}
	t.bag.Number += uint64(max(pp.step, 1))
	link, err := pp.fill(t, strconv.FormatUint(t.bag.Number, 10))
	if err != nil {
		return nil, err
	}
	r, blank, prog := t.asked, pp.url.text(gapValues{}), t.page.program
	r.URL = link
	if strings.Contains(blank, tokenPrefix) && prog.startOrigins.have(link) {
		r.SecretsFor = weburl.Origin(link)
	}
	if r.SecretsFor != "" && prog.secrets.forged(blank+" "+t.bag.First.URL, link) {
		return nil, errForged
	}
	return &r, nil
}

// fill returns the URL of a page. It is relative to the list's first.
func (pp pathPager) fill(t *turn, number string) (string, error) {
	values := gapValues{data: t.bag.Data, next: &skitter.Record{}}
	values.next.Set("page", number)
	link := pp.url.url(values)
	if link == "" {
		return "", errors.New("the page lacks data that the url needs")
	}
	return (&skitter.Response{URL: t.bag.First.URL}).Resolve(link)
}

// numberOf returns the number that the list's first URL has, if that has one.
func (pp pathPager) numberOf(t *turn) uint64 {
	const marker = "8675309000" // any number that a URL is not likely to have
	link, _ := pp.fill(t, marker)
	before, after, _ := strings.Cut(link, marker)
	rest, hasStart := strings.CutPrefix(t.bag.First.URL, before)
	if number, err := strconv.ParseUint(strings.TrimSuffix(rest, after), 10, 63); hasStart && err == nil {
		return number
	}
	return uint64(firstNumber(pp.step))
}

// A mergePager adds the members of an object to the list's first request, so that
// those of the page before do not linger.
type mergePager struct {
	object *query
}

func (mp mergePager) after(t *turn) (*request, error) {
	found, err := t.find(mp.object)
	if err != nil || !found.Holds() {
		return nil, err
	}
	var members skitter.Record
	if err := members.UnmarshalJSON(field.JSON(found.Data())); err != nil {
		return nil, fmt.Errorf("merge needs an object, and found %.80q; for one value, use param", found.Text())
	}
	if t.bag.First == nil {
		t.bag.First = new(t.asked)
	}
	r, changed := *t.bag.First, false
	for name, value := range members.All() {
		if value == nil {
			continue
		}
		if err := r.setParam(name, t.inBody, func(any) any { return value }); err != nil {
			return nil, err
		}
		changed = true
	}
	if !changed || r.text() == t.asked.text() {
		return nil, nil
	}
	return &r, nil
}

// setParam changes one parameter of r's query, or of its form or JSON body.
func (r *request) setParam(name string, inBody bool, change func(current any) any) (err error) {
	switch body := bytes.TrimSpace(r.Body); {
	case !inBody:
		r.URL = withQuery(r.URL, func(query string) string { return changeParam(query, name, change) })
	case len(body) == 0:
		return errors.New("in: body needs a request with a form or a body, and a link has neither")
	case body[0] != '{':
		r.Body = []byte(changeParam(string(body), name, change))
	default:
		if r.Body, err = changeMember(body, name, change); err != nil {
			return fmt.Errorf("the request's body: %w", err)
		}
	}
	return nil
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
