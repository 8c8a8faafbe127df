package locate

import (
	"cmp"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/selector"
)

// A Sample is a value that is known to be on a page.
type Sample struct {
	Scope selector.Selection
	Value string
	// Read, if set, makes a match's text into a value, as a field's pattern and type
	// would, and "" if it cannot. Only a text that reads as Value then fits.
	Read func(text string) string
}

// The cost of each way in which a text can hold a value.
const (
	fitWhole    = 0
	fitReadable = 1  // the same number, link or letters
	fitWithin   = 8  // among other words
	noFit       = 99 // above all the others

	costAttribute = 2
	costHidden    = 3   // in the head or a script
	costWrapper   = 1.5 // for each element inside it that fits too

	maxWrapperText = 4   // bytes, such as a currency's sign, that an ancestor may add to its text
	maxOtherText   = 200 // bytes around a value that is read from a text
)

// A target is an element, or one of its attributes, that holds a value.
type target struct {
	element   selector.Selection
	attribute string
	cost      float64
}

type matcher struct {
	value, lower string
	number       string // if the value is one, and nothing else
	link         *url.URL
	read         func(string) string
}

func newMatcher(s Sample) matcher {
	m := matcher{value: collapse(s.Value), read: s.Read}
	m.lower = strings.ToLower(m.value)
	if strings.Trim(m.value, "-0123456789.,") == "" {
		m.number = number(m.value)
	}
	if link, err := url.Parse(m.value); err == nil && link.Host != "" {
		m.link = link
	}
	return m
}

func (m matcher) fit(text string) float64 {
	if m.value == "" {
		return noFit
	}
	if len(text) > len(m.value)+maxOtherText {
		return noFit
	}
	switch text = collapse(text); {
	case text == m.value:
		return fitWhole
	case m.read != nil && collapse(m.read(text)) == m.value:
		return fitReadable + surplus(text, m.value)
	case m.read != nil:
		return noFit
	case strings.EqualFold(text, m.value), m.isLink(text):
		return fitReadable
	case m.number != "" && number(text) == m.number:
		return fitReadable + surplus(text, m.value)
	case m.isWithin(text):
		return fitWithin + surplus(text, m.value)
	}
	return noFit
}

func (m matcher) isLink(text string) bool {
	if m.link == nil || text == "" || text[0] == '#' {
		return false
	}
	resolved, err := m.link.Parse(text)
	return err == nil && resolved.String() == m.value || !strings.Contains(text, " ") && strings.HasSuffix(m.value, "/"+strings.TrimLeft(text, "./"))
}

// isWithin does not find 12 in 3120.
func (m matcher) isWithin(text string) bool {
	isDigit := func(s string, i int) bool { return i >= 0 && i < len(s) && '0' <= s[i] && s[i] <= '9' }
	for rest := strings.ToLower(text); ; {
		at := strings.Index(rest, m.lower)
		if at < 0 {
			return false
		}
		end := at + len(m.lower)
		cutBefore, cutAfter := isDigit(rest, at) && isDigit(rest, at-1), isDigit(rest, end-1) && isDigit(rest, end)
		if !cutBefore && !cutAfter {
			return true
		}
		for isDigit(rest, end) {
			end++
		}
		rest = rest[end:]
	}
}

// surplus is the cost of the other words around a value.
func surplus(text, value string) float64 { return min(float64(max(len(text)-len(value), 0))/4, 6) }

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// number returns the one number in text, spelt one way, or "".
func number(text string) string {
	digits, err := convert.Decimal(text, "")
	if err != nil {
		digits, _ = convert.Decimal(text, "1.234,56")
	}
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits
}

// targets returns the likeliest places of the sample's value.
func targets(s Sample) []target {
	m := newMatcher(s)
	var found []target
	for element := range s.Scope.CSS("*").All() {
		hidden := 0.0
		if slices.Contains([]string{"head", "title", "meta", "link", "script", "style"}, element.Name()) {
			hidden = costHidden
		}
		if fit := m.fit(element.Text()); fit < noFit && element.Name() != "head" { // whose text is only its title's
			for e := range ancestorsAmong(found, element) {
				e.cost += costWrapper
				if len(e.element.Text()) > len(element.Text())+maxWrapperText {
					e.cost += noFit
				}
			}
			found = append(found, target{element: element, cost: fit + hidden})
		}
		for name, value := range element.Attrs() {
			if fit := m.fit(value); fit < noFit && name != "class" && name != "style" {
				found = append(found, target{element, name, fit + hidden + costAttribute})
			}
		}
	}
	found = slices.DeleteFunc(found, func(t target) bool { return t.cost >= noFit })
	if len(found) == 0 && m.read == nil && m.value != "" {
		return inLongText(s.Scope, m)
	}
	slices.SortStableFunc(found, func(a, b target) int { return cmp.Compare(a.cost, b.cost) })
	return found[:min(len(found), maxTargets)]
}

// ancestorsAmong yields those of the latest targets that hold element.
func ancestorsAmong(found []target, element selector.Selection) iter.Seq[*target] {
	return func(yield func(*target) bool) {
		recent := found[max(0, len(found)-2*maxAncestors):]
		for range maxAncestors {
			element = element.Parent()
			i := slices.IndexFunc(recent, func(t target) bool { return t.attribute == "" && t.element.Index(element) == 0 })
			if i >= 0 && !yield(&recent[i]) {
				return
			}
		}
	}
}

// inLongText finds a value in a paragraph or a script.
func inLongText(scope selector.Selection, m matcher) (found []target) {
	for text := range scope.XPath(".//text()").All() {
		if m.isWithin(collapse(text.Get())) {
			if found = append(found, target{element: text.Parent(), cost: fitWithin}); len(found) == maxTargets {
				break
			}
		}
	}
	return found
}
