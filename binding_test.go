package skitter_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/skittertest"
)

type parent struct{}

func (parent) Name() string                  { return "family" }
func (parent) Start(*skitter.Start) error    { return nil }
func (parent) Inherited(*skitter.Page) error { return nil }
func (*parent) Parse(*skitter.Page) error    { return nil }

// child runs do as its callback.
type child struct {
	parent
	do skitter.Callback
}

func (c *child) Parse(p *skitter.Page) error { return c.do(p) }
func (*child) listed(*skitter.Page) error    { return nil }
func (*child) unlisted(*skitter.Page) error  { return errors.ErrUnsupported }

func (c *child) Callbacks() map[string]skitter.Callback {
	return map[string]skitter.Callback{"by map": c.listed}
}

type generic[T any] struct{ parent }

func (*generic[T]) Detail(*skitter.Page) error { return nil }

func call(do skitter.Callback, html string) (*skitter.Output, error) {
	c := &child{do: do}
	return skittertest.New(c).Call(c.Parse, skittertest.HTML("https://shop.test/a/", html), skitter.WithSession("s"))
}

func TestCallbacksAreStoredByName(t *testing.T) {
	c, g := &child{}, &generic[int]{}
	const refused = "is not an exported method"
	for i, test := range []struct {
		spider   skitter.Spider
		callback skitter.Callback
		want     string
	}{
		{c, nil, "Parse"},
		{c, c.Parse, "Parse"},
		{c, c.Inherited, "Inherited"},
		{c, c.listed, "by map"},
		{g, g.Detail, "Detail"},
		{g, g.Parse, "Parse"},
		{c, c.unlisted, refused},
		{c, c.parent.Parse, refused},
		{g, c.Parse, refused},
		{c, func(*skitter.Page) error { return nil }, refused},
	} {
		r, err := skitter.Bind(test.spider).Prepare(skitter.NewRequest("http://a.test", test.callback))
		if test.want == refused {
			wantError(t, err, refused)
		} else if err != nil || r.CallbackName != test.want || r.Callback != nil {
			t.Errorf("case %d: got %q, %v", i, r.CallbackName, err)
		}
	}
	if got := skitter.Bind(c).Callbacks(); !slices.Equal(got, []string{"Inherited", "Parse", "by map"}) {
		t.Errorf("the callbacks are %q", got)
	}
}

func TestAMistakeFailsThePageEvenIfIgnored(t *testing.T) {
	for want, do := range map[string]func(*skitter.Page){
		"bad query":                func(p *skitter.Page) { p.CSS("p").XPath("[") },
		"JSON":                     func(p *skitter.Page) { p.JSON("$") },
		"panic: oops":              func(*skitter.Page) { panic("oops") },
		`did you mean "Inherited"`: func(p *skitter.Page) { p.Follow(p.CSS("a"), nil, skitter.To("Inheritd")) },
		"request data must encode": func(p *skitter.Page) { _ = p.Visit("x", nil, skitter.WithData(call)) },
		"request body must encode": func(p *skitter.Page) { _ = p.Visit("x", nil, skitter.WithJSON(call)) },
		`state "k"`:                func(p *skitter.Page) { p.State.Set("k", call) },
		"pass a pointer":           func(p *skitter.Page) { p.Drop(p.Scan(titled{})) },
		"retry: banned":            func(p *skitter.Page) { _ = p.Retry("banned") },
		`no column "b"`: func(p *skitter.Page) {
			for row := range p.CSVRows(skitter.CSVFormat{Columns: []string{"name"}}) {
				row.Get("b")
			}
		},
	} {
		_, err := call(func(p *skitter.Page) error { do(p); return nil }, "<p>")
		wantError(t, err, want)
	}
}

func TestRequestsAreThePagesChildren(t *testing.T) {
	out, err := call(func(p *skitter.Page) error {
		p.Follow(p.CSS("a"), nil)
		return p.Send(&skitter.Request{URL: "/z", Method: "put", Session: "other", Options: skitter.Options{ResetDepth: true}})
	}, `<base href=/b/><a href="x#1"></a><a href="./x#2"></a><a></a><a href="file:///x"></a><a href="http://["></a>`)
	var got []string
	for _, r := range out.Requests {
		line := fmt.Sprint(r.Method, " ", r.URL, " ", r.Session, r.Depth)
		if refusal, ok := errors.AsType[*skitter.Refusal](r.Err()); ok {
			line = string(refusal.Fate)
		}
		got = append(got, line)
	}
	if want := []string{"GET https://shop.test/b/x s1", "scheme", "bad_url", "PUT https://shop.test/z other0"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFingerprint(t *testing.T) {
	of := func(address string, opts ...skitter.Option) skitter.Fingerprint {
		return skitter.NewRequest(address, nil, opts...).Normalized().Fingerprint()
	}
	const address = "http://a.test/?a=1&b=2"
	if of("HTTP://A.test:80?b=2&a=1#f", skitter.WithPriority(1), skitter.WithHeader("X", "y"), skitter.WithData(1)) != of(address) {
		t.Error("spelling, priority, headers and data must not count")
	}
	seen := map[skitter.Fingerprint]bool{of(address): true}
	for i, opt := range []skitter.Option{
		skitter.WithMethod("POST"), skitter.WithSession("x"), skitter.To("x"), skitter.WithJSON(1), skitter.WithForm(url.Values{"a": {"1"}}),
	} {
		if seen[of(address, opt)] {
			t.Errorf("option %d must count", i)
		}
		seen[of(address, opt)] = true
	}
}

func TestRequestBodies(t *testing.T) {
	describe := func(r *skitter.Request) string {
		return fmt.Sprint(r.Method, " ", r.Header.Get("Content-Type"), " ", string(r.Body), r.Cookies)
	}
	pasted, err := skitter.CurlRequest(`curl a.test -H 'Content-Type: text/x' -b 'a=1; a=2' -d old`, nil, skitter.WithJSON("new"))
	if err != nil {
		t.Fatal(err)
	}
	for want, r := range map[string]*skitter.Request{
		`POST application/x-www-form-urlencoded q=a+%26map[]`: skitter.NewRequest("", nil, skitter.WithForm(url.Values{"q": {"a &"}})),
		`PUT application/json ["<"]map[]`:                     skitter.NewRequest("", nil, skitter.WithMethod(http.MethodPut), skitter.WithJSON([]string{"<"})),
		`POST text/x "new"map[a:1]`:                           pasted,
	} {
		if describe(r) != want {
			t.Errorf("got %s, want %s", describe(r), want)
		}
	}
}

func TestStateCommitsWithItsPage(t *testing.T) {
	var read []int
	c := &child{do: func(p *skitter.Page) error {
		if p.Text() == "reset" {
			p.State.Set("n", 10)
		}
		p.State.Add("n", 1)
		var n int
		if _, err := p.State.Get("n", &n); err != nil {
			return err
		}
		if read = append(read, n); p.Text() == "fail" {
			return errors.New("failed")
		}
		return nil
	}}
	h := skittertest.New(c)
	for text := range strings.FieldsSeq("add fail add reset") {
		if _, err := h.Call(c.Parse, skittertest.HTML("http://a.test", text)); (err != nil) != (text == "fail") {
			t.Errorf("%s: %v", text, err)
		}
	}
	if !slices.Equal(read, []int{1, 2, 2, 11}) {
		t.Errorf("the pages read %v", read)
	}
	_, err := skitter.StateChange{Key: "n", Add: 1}.Apply([]byte(`"text"`))
	wantError(t, err, "not a whole number")
}

func TestOneVariableCannotBeSeveralItems(t *testing.T) {
	type item struct{ N int }
	shared, members := &item{}, map[string]int{}
	for i, test := range []struct {
		first, second any
		refused       bool
	}{
		{shared, shared, true}, {members, members, true},
		{*shared, *shared, false}, {shared, &item{}, false}, {members, map[string]int{}, false},
	} {
		_, err := call(func(p *skitter.Page) error {
			p.Emit(test.first)
			p.Emit(test.second)
			return nil
		}, "")
		if (err != nil) != test.refused {
			t.Errorf("case %d: %v", i, err)
		}
	}
}
