package jslit

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

// A want that begins with "!" is part of the error.
type example struct{ src, want string }

func check(t *testing.T, examples []example, read func(string) (string, error)) {
	t.Helper()
	for _, e := range examples {
		got, err := read(e.src)
		part, fails := strings.CutPrefix(e.want, "!")
		if fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != e.want {
			t.Errorf("%.80q: got %s, %v; want %s", e.src, got, err, e.want)
		}
	}
}

var repairs = []example{
	{"//<![CDATA[\n{\"a\": 1.50}\n//]]>", `{"a":1.50}`},
	{`<![CDATA[ [[1]] ]]>`, `[[1]]`},
	{"/*<![CDATA[*/[1]/*]]>*/", `[1]`},
	{"<!-- a remark -->\n[1]", `[1]`},
	{"<!--\n{\"a\": 1}\n-->", `{"a":1}`},
	{`<!-- {"a": 1} -->`, `{"a":1}`},
	{`{"a": 1}}`, `{"a":1}`}, {`{"a": {"b": 1}}}, "c": 2}`, `!unexpected '"'`},
	{"{\"a\": \"x\ny\t\", // note\n /* b */ };\n", `{"a":"x\ny\u0009"}`},
	{"{\u00a0a: 'it\\'s', $b: `c`, 7: [1,,2,], é: \"d\" + 'e'}", `{"a":"it's","$b":"c","7":[1,null,2],"é":"de"}`},
	{`['\x41\u00e9\u{1F600}\ud83d\ude00\ud83d.\q', 'a\` + "\n" + `b']`, "[\"Aé😀😀\ufffd.q\",\"ab\"]"},
	{`[.5, 5., +1, - 2, 0xff, 1_000, 1e-3, 12345678901234567890n, 01234]`, `[0.5,5,1,-2,255,1000,1e-3,12345678901234567890,"01234"]`},
	{`[!0, !1, void 0, undefined, NaN, -Infinity, True, None]`, `[true,false,null,null,null,null,true,null]`},
	{`{a: f(1, "}"), b: 2 * c, d: /[/},]/g, e: x => { y }, f() { return 1 }, g: new Date(5), h: 1}`, `{"a":null,"b":null,"d":null,"e":null,"f":null,"g":null,"h":1}`},
	{"{a: `x${y}`, b: 'p' + q, c: [1].map(f), d: JSON.parse('[1]')}", `{"a":null,"b":null,"c":null,"d":[1]}`},

	{`{"a": [1, 2`, "!ends too soon"}, {`{"a": "b`, "!ends too soon"}, {`{"a": tru`, "!ends too soon"}, {`[1, /* 2]`, "!ends too soon"},
	{`{"a": 1,`, "!ends too soon"}, {``, "!ends too soon"}, {`{"a": }`, "!unexpected '}'"},
	{"{\"a\": 1\n\"b\": 2}", "!line 2, column 1"}, {`{"a": "2" pipe"}`, "!unexpected 'p'"}, {`{"a": 12 500}`, "!unexpected '5'"},
	{`{"a": 1,5}`, "!unexpected '}'"}, {`{"a": two words}`, "!unexpected 'w'"}, {`{a}`, "!unexpected '}'"},
	{`[error]`, "!unexpected 'e'"}, {`{"a": 1} {"a": 2}`, "!unexpected '{'"}, {`<html>`, "!unexpected '<'"},
	{`init({"a": 1})`, "!unexpected 'i'"}, {strings.Repeat("[", MaxDepth+1), "!10,000 deep"},
}

func TestRepair(t *testing.T) { check(t, repairs, Repair) }

func TestUnwrap(t *testing.T) {
	check(t, []example{
		{")]}',\n[1]", "[1]"}, {")]}'\n[1]", "[1]"}, {"while(1);[1]", "[1]"}, {"for (;;);[1]", "[1]"}, {"{}&&[1]", "[1]"},
		{"jQuery1_2([1]);", "[1]"}, {"/**/ typeof cb === 'function' && cb([1]);", "[1]"}, {"a.b && a.b ( [1] )", "[1]"},
		{"([1])", "[1]"}, {"var shops = [1];", "[1]"}, {`JSON.parse("[1]")`, "[1]"},
		{"&&&START&&&[1]", "[1]"}, {"cbs[0]([1])", "[1]"}, {"try { cb([1]); } catch (e) {}", "[1]"}, {"try{cb([1,}catch(e){}", "!unexpected"},
		{"cb([1]", "!ends too soon"}, {"cb([1]); cb([2]);", "!unexpected 'c'"}, {"Error (500)", "!unexpected '5'"},
	}, Unwrap)
}

func TestValues(t *testing.T) {
	if got := strings.Join(Values(`{a: 1}}, {b: 2};[3] {"cut`), " "); got != `{"a":1} {"b":2} [3]` {
		t.Error(got)
	}
}

var assignments = []example{
	{`var a = 1, x = {b: 2}, c = 3`, `{"b":2}`}, {`window.x=[1]`, `[1]`}, {`window["x"] = 'a';`, `"a"`}, {"const x = 010\nf()", `8`},
	{`x = JSON.parse("{\"a\":\"\\u00e9\"}")`, `{"a":"\u00e9"}`}, {`x = JSON.parse(decodeURIComponent('%5B1%5D'))`, `[1]`},
	{`x = y = Object.freeze({a, b: [c]})`, `{"a":null,"b":[null]}`}, {`window.x = window.x || [1]`, `[1]`}, {`x = y || [1]`, ``},
	{`x = []; if (x == 1) x = [2]`, `[] [2]`}, {"<!--\nx = 1\n//-->", `1`},
	{"// x = 1\n/* x = 2 */ 'x = 3'; `\nx = 4`; /x = 5'/; a = b / 2; x = 6", `6`},
	{`max = 1; a.x = 2; f().x = 3; x.y = 4; x => 5; x += 6`, ``}, {`x = f(); x = [1].map(g); x = 2 * y; x = JSON.parse(y)`, ``},
	{`x = [1, 2`, "!ends too soon"}, {`x = JSON.parse("[1")`, "!JSON.parse"},
}

func TestAssigned(t *testing.T) {
	check(t, assignments, func(src string) (string, error) {
		values, err := Assigned(src, "x")
		return strings.Join(values, " "), err
	})
	if got, _ := Assigned(`window.app["state"] = 1`, "window.app.state"); len(got) != 1 {
		t.Errorf("a name with dots: %q", got)
	}
}

// The set is chompjs's tests. Where it gives the source of code as a string, we give null.
func TestLabelledLiterals(t *testing.T) {
	data, err := os.ReadFile(testenv.Cases(t, "labelled/js-literals/answers.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Mode, Input   string
		Want          any
		Error         bool
		UnicodeEscape bool `json:"unicode_escape"`
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if c.Mode != "first" || c.UnicodeEscape {
			continue // options of chompjs
		}
		values, err := Assigned("x = "+c.Input, "x")
		if len(values) == 0 && err == nil {
			values, err = Assigned(c.Input, "obj")
		}
		if len(values) == 0 && err == nil {
			var whole string
			whole, err = Unwrap(c.Input)
			values = []string{whole}
		}
		var got any
		if err == nil {
			err = json.Unmarshal([]byte(values[0]), &got)
		}
		if c.Error != (err != nil) || !c.Error && !agrees(got, c.Want, c.Input) {
			t.Errorf("%q: got %v, %v; want %v", c.Input, got, err, c.Want)
		}
	}
}

func agrees(got, want any, src string) bool {
	switch want := want.(type) {
	case string:
		isCode := strings.Contains(src, want) && !strings.Contains(src, `"`+want) && !strings.Contains(src, `'`+want)
		return got == want || got == nil && isCode
	case []any:
		list, ok := got.([]any)
		for i := range want {
			ok = ok && len(list) == len(want) && agrees(list[i], want[i], src)
		}
		return ok
	case map[string]any:
		object, ok := got.(map[string]any)
		for key := range want {
			ok = ok && len(object) == len(want) && agrees(object[key], want[key], src)
		}
		return ok
	}
	return got == want
}

func FuzzOutputIsJSON(f *testing.F) {
	for _, e := range append(repairs[:len(repairs)-1:len(repairs)-1], assignments...) {
		f.Add(e.src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		values, _ := Assigned(src, "x")
		whole, err := Unwrap(src)
		if err == nil {
			values = append(values, whole)
		}
		for _, value := range append(values, Values(src)...) {
			if !json.Valid([]byte(value)) {
				t.Fatalf("%q gave %s", src, value)
			}
		}
		var strict, repaired []any
		if json.Unmarshal([]byte(src), &strict) == nil && strict != nil {
			if err := json.Unmarshal([]byte(whole), &repaired); err != nil || !reflect.DeepEqual(strict, repaired) {
				t.Fatalf("the JSON %q became %s", src, whole)
			}
		}
	})
}
