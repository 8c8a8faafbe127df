package locate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/selector"
)

// otherAmountWords label or name an amount that is not the item's price.
var otherAmountWords = []string{
	"shipping", "ship", "delivery", "postage", "versand", "livraison", "vat", "tax", "excl", "net", "netto", "ht", "per", "unit", "each", "kg",
	"month", "monthly", "mo", "payments", "deposit", "fee", "save", "saving", "savings", "off", "over", "used",
}

// bareTag matches a selector that ends in a tag alone.
var bareTag = regexp.MustCompile(`(^|[ >])[a-z]+$`)

// GuardPrice has a price's selector pass over struck-out elements, if it ends in a tag alone.
// It would otherwise read the old price of the first item that goes on sale.
func GuardPrice(name, css string) string {
	if moneyed.MatchString(name) && bareTag.MatchString(css) {
		return Unstruck(css)
	}
	return css
}

func amountIn(n *node) (value float64, text string) {
	text, _ = convert.Hints{}.Price(n.Text(), "")
	value, _ = strconv.ParseFloat(text, 64)
	return value, text
}

// shapeOfAmount returns n's text with a 0 for each run of digits.
func (p *Page) shapeOfAmount(n *node) string {
	return digits.ReplaceAllString(strings.ReplaceAll(p.textOf(n), ",", ""), "0")
}

// CheaperBeside returns a lower price that stands close to the one in match, and that nothing
// explains as postage, tax or another item's. The one in match may then be a list price, or
// crossed out by a style sheet. It returns "" for none.
func (s Scope) CheaperBeside(match selector.Selection) string {
	const (
		reach      = 24 // elements
		textReach  = 80 // bytes between the two
		leastShare = 0.1
	)
	p, n := s.Page, s.Page.node(match)
	if n == nil || n.size() > maxLabel || !convert.IsMoney(n.Text()) && p.shapeOfAmount(n) != "0.0" {
		return ""
	}
	price, _ := amountIn(n)
	for _, other := range p.nodes[max(0, n.index-reach):min(len(p.nodes), n.after+reach)] {
		distance := max(other.start-n.end, n.start-other.end)
		if distance > textReach || !s.node().holds(other) || other.holds(n) || n.holds(other) || other.size() > maxLabel {
			continue
		}
		isAlike := p.shapeOfAmount(other) == p.shapeOfAmount(n)
		isPrice := convert.IsMoney(other.Text()) || isAlike && distance <= maxLabel/3
		lower, text := amountIn(other)
		if isPrice && lower < price && lower > leastShare*price && !p.isStruck(other) && !p.isPeripheral(other, s.node()) && !p.isOtherAmount(other, n) {
			return text
		}
	}
	return ""
}

// isOtherAmount reports whether the amount in n has a label such as "shipping", or belongs to
// another item than price does.
func (p *Page) isOtherAmount(n, price *node) bool {
	for ; !n.holds(price); n = n.parent {
		if hasWord(n.attr("class"), otherAmountWords) || n.size() <= maxLabel && hasWord(n.Text(), otherAmountWords) {
			return true
		}
		if slices.ContainsFunc(p.inside(n), isHeading) || p.linksAway(n) {
			return true
		}
	}
	return false
}

// linksAway reports whether n has a link to another page.
func (p *Page) linksAway(n *node) bool {
	return slices.ContainsFunc(p.inside(n), func(a *node) bool {
		if a.tag != "a" {
			return false
		}
		link := p.Link(a.Selection)
		return isLink(link) && link != p.URL
	})
}

// IsUnseenPrice reports whether match is an attribute with a price that the reader is not
// shown, while other prices are. It may then be a list price that a script works from.
func (s Scope) IsUnseenPrice(name string, match selector.Selection, value any) bool {
	p := s.Page
	price, err := strconv.ParseFloat(TextOf(value), 64)
	if err != nil || match.Kind() != selector.KindAttribute || s.node() == nil || !moneyed.MatchString(name) {
		return false
	}
	showsOthers := false
	for _, n := range p.inside(s.node()) {
		if n.size() == 0 || n.size() > maxLabel || p.isStruck(n) || p.isPeripheral(n, s.node()) {
			continue
		}
		shown, text := amountIn(n)
		if text != "" && shown == price {
			return false
		}
		showsOthers = showsOthers || text != "" && convert.IsMoney(n.Text())
	}
	return showsOthers
}

// IsInTeaser reports whether a match on a whole page is in a card that leads to another page,
// and that is one of several or stands under a heading such as "You may also like".
func (s Scope) IsInTeaser(match selector.Selection) bool {
	p := s.Page
	value := p.node(match)
	isTitle := func(n *node) bool { return n.tag == "h1" }
	for n := value; s.Match.IsPage() && n != nil && n.parent != nil && !slices.ContainsFunc(p.inside(n), isTitle); n = n.parent {
		isSibling := func(other *node) bool {
			return other != n && isLike(other, n, false) && p.linksAway(other) && isFilled(counterpart(n, value, other), value) ||
				isHeading(other) && other.index < n.index && (hasWord(other.Text(), peripheralWords) || hasWord(other.Text(), []string{"also"}))
		}
		if p.linksAway(n) && slices.ContainsFunc(n.parent.children, isSibling) {
			return true
		}
	}
	return false
}
