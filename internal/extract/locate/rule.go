package locate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// A Rule is one way to read a value. Its fields are the keys of a field in a rule file.
type Rule struct {
	Schema, Table, Column, CSS, JS, Without, Re, JSON string
	// Text reads what JSON found as HTML.
	Text         bool
	Type, Format string
	All          bool

	// Cost is lower for a rule that is likelier to hold on other pages, and after a redesign.
	Cost float64
	// Inexact says that it gives a list that is only like the one that was wanted.
	Inexact bool

	at *node // that it was made for, or nil
}

// A Key is a key of a rule with its text.
type Key struct{ Name, Text string }

// Searches returns the keys that find the value, in the order in which they apply.
func (r Rule) Searches() []Key {
	return slices.DeleteFunc([]Key{
		{"schema", r.Schema}, {"table", r.Table}, {field.KeyColumn, r.Column}, {field.KeyCSS, r.CSS}, {"js", r.JS},
		{"without", r.Without}, {field.KeyRe, r.Re}, {field.KeyJSON, r.JSON},
	}, func(k Key) bool { return k.Text == "" })
}

// Step compiles the key. It finds nothing if the text is not valid.
func (k Key) Step() field.Step {
	kind := field.Kinds[slices.IndexFunc(field.Kinds, func(kind field.Kind) bool { return kind.Key == k.Name })]
	var query *selector.Query
	if kind.Argument != "" {
		var err error
		if query, err = kind.Argument.Compile(k.Text); err != nil {
			return field.Nothing()
		}
	}
	step, err := kind.Step(k.Text, query)
	if err != nil {
		return field.Nothing()
	}
	return step
}

// Chain compiles the rule and any steps after it, so that it is tried by the code that a
// crawl would run.
func (r Rule) Chain(after ...field.Step) *field.Chain {
	var steps []field.Step
	for _, key := range r.Searches() {
		steps = append(steps, key.Step())
	}
	if r.Text {
		steps = append(steps, field.Text())
	}
	if t := field.TypeNamed(r.Type); t != nil {
		steps = append(steps, t.Step(field.Options{Format: r.Format}))
	}
	return field.NewChain(append(steps, after...), r.All, false)
}

// Read returns the rule's value, which is nil if it fails.
func (s Scope) Read(r Rule) any {
	value, _ := s.Eval(r.Chain())
	return value
}

// byCost sorts the rules, and leaves each once.
func byCost(rules []Rule) []Rule {
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Cost, b.Cost) })
	seen := map[Rule]bool{}
	return slices.DeleteFunc(rules, func(r Rule) (repeated bool) {
		r.Cost, r.at = 0, nil
		repeated, seen[r] = seen[r], true
		return repeated
	})
}

// Same reports whether two values are equal but for spacing, case and a number's trailing zeros.
func Same(a, b any) bool { return difference(a, b) < noFit }

// difference is the cost of giving got where want was asked for.
func difference(got, want any) float64 {
	got, want = plain(got), plain(want)
	switch want := want.(type) {
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			return noFit
		}
		worst := 0.0
		for i := range want {
			worst = max(worst, difference(list[i], want[i]))
		}
		return worst
	case json.Number:
		if digits, ok := got.(json.Number); ok && trimZeros(string(digits)) == trimZeros(string(want)) {
			return 0
		}
	case string:
		switch text, ok := got.(string); {
		case !ok:
		case text == want || collapse(norm.NFKC.String(text)) == collapse(norm.NFKC.String(want)):
			return 0
		case strings.Contains(want, gap):
			if Abridge(text) == want {
				return 0
			}
		case len(text) <= 4*len(want) && squeeze(text) == squeeze(want):
			return costRespelt
		}
	default:
		if string(field.JSON(got)) == string(field.JSON(want)) {
			return 0
		}
	}
	return noFit
}

// plain returns a value as it would be decoded from an item's JSON.
func plain(value any) any {
	switch value.(type) {
	case nil, string, bool, json.Number, []any:
		return value
	}
	decoder := json.NewDecoder(strings.NewReader(string(field.JSON(value))))
	decoder.UseNumber()
	var decoded any
	_ = decoder.Decode(&decoded) // what has no JSON is null
	return decoded
}

func trimZeros(digits string) string {
	if strings.Contains(digits, ".") && !strings.ContainsAny(digits, "eE") {
		return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits
}

// TextOf returns a value as text, or the first of a list.
func TextOf(value any) string {
	switch value := plain(value).(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		if len(value) == 0 {
			return ""
		}
		return TextOf(value[0])
	}
	return string(field.JSON(value))
}

// gap stands for the middle of an abridged text. No page's text has it.
const gap = "\x00"

// Abridge returns a value in which each long text has lost its middle. It can still be
// looked for, and is the [Same] as the whole.
func Abridge(value any) any {
	const kept = 120 // bytes at each end
	switch value := plain(value).(type) {
	case string:
		if len(value) > 4*kept {
			return strings.ToValidUTF8(value[:kept]+gap+value[len(value)-kept:], "")
		}
		return value
	case []any:
		short := make([]any, len(value))
		for i, member := range value {
			short[i] = Abridge(member)
		}
		return short
	default:
		return value
	}
}
