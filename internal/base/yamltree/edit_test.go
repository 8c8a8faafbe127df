package yamltree

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func scalarWith(n *Node, text string) *Node {
	if n.Kind == Scalar && n.Text == text {
		return n
	}
	children := n.Items
	for _, pair := range n.Pairs {
		children = append(children, pair.Value)
	}
	for _, child := range children {
		if found := scalarWith(child, text); found != nil {
			return found
		}
	}
	return nil
}

func TestApplyKeepsAllElse(t *testing.T) {
	css, cut := []Entry{{"css", "b[x=y]"}}, []Entry{{"css", "b"}, {"re", "By (.+)"}}
	for _, c := range []struct {
		file, key string
		with      []Entry
		want      string
	}{
		{"# top\na:   a  # why\r\nb: c\r\n", "css", css, "# top\na:   b[x=y]  # why\r\nb: c\r\n"},
		{"\ufeffé: {css: 'a', type: int}", "css", css, "\ufeffé: {css: \"b[x=y]\", type: int}"},
		{"f: [z, &n \"a\"]\ng: *n\n", "css", css, "f: [z, &n \"b[x=y]\"]\ng: *n\n"},
		{"f: {xpath: a, all: true}\n", "xpath", css, "f: {css: \"b[x=y]\", all: true}\n"},
		{"f: a # c\n", "css", cut, "f: {css: b, re: By (.+)} # c\n"},
		{"f:\n  - css: a # c\n    type: int\n", "css", cut, "f:\n  - css: b\n    re: By (.+) # c\n    type: int\n"},
		{"f: >-\n  a\n", "css", css, "f: >-\n  a\n"},
	} {
		root, err := Parse("f", []byte(c.file))
		if err != nil {
			t.Fatal(err)
		}
		got, err := Apply("f", []byte(c.file), []Edit{{At: scalarWith(root, "a").Place, Key: c.key, With: c.with, Shorthand: "css"}})
		if c.want == c.file && err != nil && strings.Contains(err.Error(), "one line") {
			continue
		}
		if string(got) != c.want {
			t.Errorf("%q: got %q, %v", c.file, got, err)
		}
	}
}

func TestQuotedTextIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab1 .:#,[]{}'\"\\-*&!|>?%@$~=+()^/_é\n")), 1, 8, -1).Draw(t, "text")
		file := "a: " + Quote(text, false) + "\nb: {c: " + Quote(text, true) + ", d: [" + Quote(text, true) + "]}\n"
		root, err := Parse("f", []byte(file))
		if err != nil {
			t.Fatal(file, err)
		}
		b := root.Pairs[1].Value
		if root.Pairs[0].Value.Text != text || b.Pairs[0].Value.Text != text || b.Pairs[1].Value.Items[0].Text != text {
			t.Fatalf("%s is read as %s", file, root.Flow())
		}
	})
}
