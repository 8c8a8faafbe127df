package convert

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector"
)

// Markup can change what digits mean: $19<sup>99</sup> is not 1999, and nor is
// <s>19</s><b>99</b>. So an element's text is first written out with these marks, which
// are control characters that text does not hold.
const (
	inlineEdge = "\x00"
	blockEdge  = "\x01"
	raisedFrom = "\x02"
	raisedTo   = "\x03"
	edges      = inlineEdge + blockEdge + raisedFrom + raisedTo
)

var (
	footnotePattern = lazyPattern(`\x02[\x00 ]*\[[^\x03]*\][\x00 ]*\x03`)
	noCentsPattern  = lazyPattern(`(\d)[\x00 ]*\x02[\x00 ]*[-–—]+[\x00 ]*\x03`) // as in 19<sup>-</sup>
	powerPattern    = lazyPattern(`(\pL)\x00*\x02\x00*[23]\x00*\x03`)
	// Whole units, then two raised digits, with perhaps a point or a currency between.
	centsPattern = lazyPattern(`(\d(?:[\d.,'’ \x00]*\d)?)[\x00 .,]*(\p{Sc}?)[\x00 ]*\x02[\x00 .,]*(\p{Sc}?)[\x00 ]*(\d\d)([^\d\x03]*\x03)`)
	seamPattern  = lazyPattern(`\d(?:[\x00-\x03]+|[\x00-\x03 ]*[\x01\x02][\x00-\x03 ]*)\d`)

	centsClassPattern  = lazyPattern(`fraction|decimal|superscript|(?:^|[^r])cents|(?:^|[^a-z])(?:cent|pence|centavos)(?:$|[^a-z])`)
	superscriptPattern = lazyPattern(`\d[.,]?[⁰¹²³⁴-⁹]{2}`)
	superscripts       = strings.NewReplacer("⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
	withoutEdges       = strings.NewReplacer(inlineEdge, "", blockEdge, " ", raisedFrom, "", raisedTo, "")
)

// NumberText is the text of a match, prepared for reading a number from it.
type NumberText struct {
	// Text has raised cents after a decimal mark, and no footnotes.
	Text   string
	marked string // Text with the edges of its elements, or "" if they do not matter
}

// ReadNumberText reads the first match. The format is that of [Decimal]. Raised digits
// count as cents if isMoney is set, or if the match has a currency or is marked as a price.
func ReadNumberText(match selector.Selection, format string, isMoney bool) NumberText {
	text := strings.TrimSpace(match.Text())
	marked := text
	node, isNode := match.Node()
	switch hasParts := isNode && node.Doc.End(node.ID) > node.ID+2; {
	case len(text) > maxText:
		return NumberText{Text: text}
	case hasParts:
		marked = markEdges(node)
	case !strings.ContainsAny(text, "⁰¹²³⁴⁵⁶⁷⁸⁹"):
		return NumberText{Text: text}
	}
	if strings.ContainsAny(text, "⁰¹²³⁴⁵⁶⁷⁸⁹") {
		marked = superscriptPattern().ReplaceAllStringFunc(marked, func(s string) string {
			return s[:1] + raisedFrom + superscripts.Replace(s[1:]) + raisedTo
		})
	}
	if strings.Contains(marked, raisedFrom) {
		marked = footnotePattern().ReplaceAllString(marked, blockEdge)
		marked = noCentsPattern().ReplaceAllString(marked, "${1},-")
		marked = powerPattern().ReplaceAllString(marked, "${1}²")
		if _, hasCurrency := markCurrency(text); isMoney || hasCurrency || isNode && isMarkedAsPrice(node) {
			marked = lowerCents(marked, format)
		}
	}
	return NumberText{strings.Join(strings.Fields(withoutEdges.Replace(marked)), " "), marked}
}

// Check refuses part, which is all or some of t.Text, if the edge of an element runs
// between two of its digits.
func (t NumberText) Check(part string) error {
	if !strings.ContainsAny(t.marked, edges) {
		return nil
	}
	parted := seamPattern().ReplaceAllStringFunc(t.marked, func(s string) string { return s[:1] + "|" + s[len(s)-1:] })
	if parted == t.marked || strings.Contains(strings.Join(strings.Fields(withoutEdges.Replace(parted)), " "), part) {
		return nil
	}
	return fmt.Errorf("%s joins the digits of neighbouring elements; select one of them, or if they are one number, select its text with the XPath string(…)", quote(part))
}

// markEdges returns the text that a reader sees in top, with ASCII digits and the marks above.
func markEdges(top tree.Node) string {
	d := top.Doc
	var out strings.Builder
	var closings []string // of the open elements
	for n := top.ID + 1; n < d.End(top.ID); {
		next := n + 1
		switch {
		case d.Kind(n) == tree.TextNode:
			out.WriteString(strings.Map(markedRune, d.Data(n)))
		case d.Kind(n) != tree.ElementNode:
		case d.IsHidden(n):
			next = d.End(n)
		case isFootnoteLink(d, n):
			out.WriteString(blockEdge)
			next = d.End(n)
		case d.End(n) == next && !tree.IsBlock(d.LocalName(n)): // such as <wbr>
		default:
			opening, closing := edgesOf(d, n)
			out.WriteString(opening)
			if d.End(n) > next {
				closings = append(closings, closing)
			}
		}
		for p := d.Parent(n); p != top.ID && d.End(p) == next; p = d.Parent(p) {
			out.WriteString(closings[len(closings)-1])
			closings = closings[:len(closings)-1]
		}
		n = next
	}
	return out.String()
}

// isFootnoteLink reports whether n is raised text that links to a place in a page, whichever
// of the two elements is the outer one.
func isFootnoteLink(d *tree.Document, n tree.ID) bool {
	sup, link := n, n+1
	if d.LocalName(n) == "a" {
		sup, link = link, sup
	}
	return d.End(n) > n+1 && d.End(n+1) == d.End(n) && d.LocalName(sup) == "sup" && d.LocalName(link) == "a" && strings.Contains(d.Attr(link, "href"), "#")
}

func edgesOf(d *tree.Document, n tree.ID) (opening, closing string) {
	name, class := d.LocalName(n), strings.ToLower(d.Attr(n, "class"))
	isCents := class != "" && centsClassPattern().MatchString(class)
	align := tree.Style(d.Attr(n, "style"), "vertical-align")
	isRaised := align == "super" || strings.HasSuffix(align, "top") && !tree.IsBlock(name)
	switch {
	case name == "sup", name == "sub", name == "small", isCents, isRaised:
		return raisedFrom, raisedTo
	case tree.IsBlock(name):
		return blockEdge, blockEdge
	}
	return inlineEdge, inlineEdge
}

func isMarkedAsPrice(node tree.Node) bool {
	for _, n := range [...]tree.ID{node.ID, node.Doc.Parent(node.ID)} {
		if n > tree.Root && strings.Contains(strings.ToLower(node.Doc.Attr(n, "class")+node.Doc.Attr(n, "id")+node.Doc.Attr(n, "itemprop")), "price") {
			return true
		}
	}
	return false
}

// lowerCents puts a decimal mark before raised cents. In 1.299⁰⁰ that is the comma,
// whatever the format says, so that a wrong format is still noticed.
func lowerCents(marked, format string) string {
	f, _ := parseNumberFormat(format) // it has been checked
	money, _ := markCurrency(withoutEdges.Replace(marked))
	currencies := strings.Count(money, "¤")
	return centsPattern().ReplaceAllStringFunc(marked, func(s string) string {
		m := centsPattern().FindStringSubmatch(s)
		whole, currency, cents, rest := m[1], m[2]+m[3], m[4], m[5]
		after, _ := markCurrency(withoutEdges.Replace(rest))
		isSecondAmount := currencies > 1 && (m[3] != "" || strings.Contains(after, "¤"))
		if after = strings.Trim(after, "¤ *"); isSecondAmount || after != "" && after[0] != '/' {
			return s // as in $20 <small>$15</small> or $5 <small>12 left</small>
		}
		point := f.point
		if strings.Contains(whole, ".") {
			point = ","
		} else if strings.Contains(whole, ",") {
			point = "."
		}
		return whole + point + cents + currency + rest
	})
}

// markedRune keeps a page's own control characters from passing for marks.
func markedRune(r rune) rune {
	if r < ' ' || unicode.IsSpace(r) {
		return ' '
	}
	if unicode.IsDigit(r) || unicode.Is(unicode.Cf, r) {
		return plainRune(r)
	}
	return r
}
