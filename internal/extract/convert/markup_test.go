package convert

import (
	"strings"
	"testing"

	"github.com/skitter/skitter/selector"
)

// The values that markup gives are tested in package rules, through both front ends.
func FuzzMarkup(f *testing.F) {
	for _, seed := range []string{
		`<p>$19<sup>99</sup><i hidden>1</i><br>2⁹⁹`, `<td><b>1<i></i></b><small>[3]</small></td>`,
		`<picture><source srcset="a,b 2x,,c"><img src=data:,></picture>`, `<h2><a>x</a><u>y<p>z</u></h2>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		for element := range selector.ParseHTML(markup).CSS("*").All() {
			Link(element)
			number := ReadNumberText(element, "", true)
			_ = number.Check(number.Text)
			if !strings.ContainsAny(markup, edges+"&") && strings.ContainsAny(number.Text, edges) {
				t.Errorf("a mark is left in %q", number.Text)
			}
			if rest := element.Without("i, p"); rest.Name() != element.Name() || rest.CSS(":scope i, :scope p").Len() > 0 {
				t.Errorf("without its parts, %s is %s", element.Get(), rest.Get())
			}
		}
	})
}
