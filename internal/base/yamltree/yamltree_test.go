package yamltree

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func asTyped(n *Node) string { return n.Text }

func TestValuesAreReadAsTheyWereTyped(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      `null`,
		"# only a comment":                      `null`,
		"a: 1.10\nb: 01234\nc: '1'\nd: !!str 2": `{"a":1.10,"b":"01234","c":"1","d":"2"}`,
		"a: true\nb: no\nc: None\nd:":           `{"a":true,"b":"no","c":null,"d":null}`,
		"\ufeffa: 1\r\nb: |\r\n  x\r\n  y\r\n":  `{"a":1,"b":"x\ny\n"}`,
		"---\nnull: 1":                          `{"null":1}`,
		"a: [https://a.test/?p=1]":              `{"a":["https://a.test/?p=1"]}`,
		"a: {css: ::text}":                      `{"a":{"css":"::text"}}`,
		"a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}": `{"a":{"p":1,"q":2},"b":{"p":1,"q":3}}`,
	} {
		root, err := Parse("f.yaml", []byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got, _ := json.Marshal(root.value(asTyped)); string(got) != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestNodesKnowTheirPlaceAndACommentThatCutThem(t *testing.T) {
	root, err := Parse("f.yaml", []byte("a: div #main\nb:\n  - x # a real comment\nc: #top\n"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, n := range []*Node{root.Pairs[0].Value, root.Pairs[1].Value.Items[0], root.Pairs[2].Value} {
		got = append(got, n.Place.String()+n.Cut)
	}
	if want := "[f.yaml:1:4#main f.yaml:3:5 f.yaml:4:1#top]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestMistakesSayWhereAndWhatToDo(t *testing.T) {
	for _, c := range []struct{ text, place, advice string }{
		{"a: hunter2\na: 2", ":2:1:", "keep one of them"},
		{"a:\n\tb: hunter2", ":2:", "indent with spaces"},
		{`a: "hunter2\d"`, ":1:", "single quotes"},
		{"a: *b", ":1:4:", "no such anchor"},
		{"a: !important hunter2", ":1:4:", "no such tag"},
		{"a:\u00a0hunter2", ":1:1:", "no-break space"},
		{"a: 1\n---\nb: hunter2", ":3:", "one document"},
		{"<<: hunter2", ":1:1:", "takes a map"},
		{"a: caf\xe9", ":", "save it as UTF-8"},
	} {
		_, err := Parse("f.yaml", []byte(c.text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "f.yaml"+c.place) || !strings.Contains(got, c.advice) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: %s", c.text, got)
		}
	}
}

func TestEachLimitHoldsExactly(t *testing.T) {
	lines := func(format string) func(int) string {
		return func(n int) string {
			var text strings.Builder
			for i := range n {
				fmt.Fprintf(&text, format, i)
			}
			return text.String()
		}
	}
	for _, c := range []struct {
		message string
		limit   int
		text    func(n int) string
	}{
		{"1 MiB", MaxSize, func(n int) string { return strings.Repeat("#", n) }},
		{"nested", MaxDepth, func(n int) string { return strings.Repeat("[", n) + "1" + strings.Repeat("]", n) }},
		{"keys", maxKeys, lines("k%d: 1\n")},
		{"bytes in all", maxPathSize, func(n int) string { return strings.Repeat("k", n) + ": 1" }},
	} {
		if _, err := Parse("f.yaml", []byte(c.text(c.limit))); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		if _, err := Parse("f.yaml", []byte(c.text(c.limit+1))); !strings.Contains(fmt.Sprint(err), c.message) {
			t.Errorf("past the limit: got %v, want %q", err, c.message)
		}
	}
}

func TestAliasesCannotExpandWithoutLimit(t *testing.T) {
	wide, deep := "a0: &a0 [1]\n", "a0: &a0 [1]\n"
	for i := 1; i <= MaxDepth; i++ {
		wide += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i, i-1)
		deep += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for text, want := range map[string]string{wide: "behind aliases", deep: "nested", strings.Repeat("-\n", maxOmitted+2): "left out"} {
		if _, err := Parse("f.yaml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {p: [1, '2'], ? q: !!str 3}\nb:\n  - <<: *x\n  - |\n    text #c\n")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := Parse("f.yaml", []byte(text))
		if err == nil {
			root.value(asTyped)
		} else if !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
