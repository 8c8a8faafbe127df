package product

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/extract/convert"
)

// A price is an amount that the page shows.
type price struct {
	amount, text string
	currency     string // if it was declared
	piece        int
	element      tree.ID
	isOld        bool
	mayBeOld     bool // by its class, which many sites also give to a price that was never reduced
	isMarked     bool // as a price, by a class or a label
	isListed     bool // it is one of several that are marked up alike
	score        float64
}

// The scores at which a price is given, and at which it outweighs structured data.
const (
	leastScore = 0
	sureScore  = 4
)

// choosePrice returns the price that a buyer pays, or none.
func (p *page) choosePrice(said declared) price {
	shown := p.prices()
	declared := map[string]bool{}
	for _, amount := range slices.Concat(said.prices, said.misprints) {
		declared[trimZeros(amount)] = true
	}
	var best, confirmed *price
	isOutdated := false // the declared price is shown as an old one
	for i := range shown {
		at := &shown[i]
		if best == nil || at.score > best.score {
			best = at
		}
		switch {
		case !declared[trimZeros(at.amount)]:
		case at.isOld:
			isOutdated = isOutdated || !p.isAside(p.pieces[at.piece]) && p.nearness(at.piece) > 0
		case confirmed == nil || at.score > confirmed.score:
			confirmed = at
		}
	}
	isSure := best != nil && (best.score >= sureScore || isOutdated && !best.isOld && best.score >= leastScore)
	switch {
	case confirmed != nil && (!isSure || !isOutdated && confirmed.score > best.score-4 || confirmed == best):
		confirmed.currency = said.currency
		return *confirmed
	case said.prices != nil && !isSure:
		return price{amount: said.prices[0], currency: said.currency}
	case best != nil && best.score >= leastScore:
		if _, err := p.hints.Currency(best.text); err == nil && !strings.Contains(best.text, "$") {
			best.currency = best.text
		}
		return *best
	}
	return price{}
}

func trimZeros(amount string) string {
	if strings.Contains(amount, ".") {
		return strings.TrimSuffix(strings.TrimRight(amount, "0"), ".")
	}
	return amount
}

// prices returns each amount of money on the page, with its score.
func (p *page) prices() (found []price) {
	for i := 0; i < len(p.pieces); i++ {
		if at := p.pieces[i]; len(at.text) > longestPrice || !hasDigit(at.text) || strings.HasSuffix(at.text, "%") && len(at.text) < 8 {
			continue
		}
		if next, end, ok := p.priceAt(i); ok {
			found, i = append(found, next), end-1
		}
	}
	// Prices that are marked up alike, each with its own amount and parent, are those of a list.
	type list struct {
		amounts map[string]bool
		parents map[tree.ID]bool
	}
	lists := map[string]list{}
	for _, at := range found {
		key := p.markup(at.element)
		if _, known := lists[key]; !known {
			lists[key] = list{map[string]bool{}, map[tree.ID]bool{}}
		}
		lists[key].amounts[at.amount], lists[key].parents[p.doc.Parent(at.element)] = true, true
	}
	for i := range found {
		alike := lists[p.markup(found[i].element)]
		found[i].isListed = min(len(alike.amounts), len(alike.parents)) > 2
		p.rate(&found[i])
	}
	// Of two prices side by side, the higher is the one that was reduced.
	for i := 1; i < len(found); i++ {
		high, low := &found[i-1], &found[i]
		isBeside := low.piece-high.piece <= 4
		if value(high.amount) < value(low.amount) {
			high, low = low, high
		}
		switch ratio := value(high.amount) / value(low.amount); {
		case !isBeside || ratio == 1 || ratio > 4:
		case high.mayBeOld && !low.mayBeOld && low.score > high.score-1:
			high.isOld, high.score = true, low.score-4
		case high.piece < low.piece && math.Abs(high.score-low.score) < 1:
			high.score = low.score - 0.5
		}
	}
	return found
}

const longestPrice = 60

// priceAt reads the price whose first digits are in piece i. Its currency and its
// cents may be in the pieces around, so it tries ever larger elements.
func (p *page) priceAt(i int) (found price, end int, ok bool) {
	const mostPieces, mostLevels = 6, 4
	from, to := i, i+1
	element := p.pieces[i].node
	for level := 0; level <= mostLevels && element > tree.Root; level, element = level+1, p.doc.Parent(element) {
		lastFrom, lastTo := from, to
		for from > 0 && p.pieces[from-1].node > element && !hasDigit(p.pieces[from-1].text) && to-from <= mostPieces {
			from--
		}
		for to < len(p.pieces) && p.pieces[to].node < p.doc.End(element) && to-from <= mostPieces {
			to++
		}
		isMarked := level > 0 && p.classWords(element)&priceClass != 0
		if level > 0 && from == lastFrom && to == lastTo && (ok || !isMarked) {
			continue
		}
		text := p.joinPrice(from, to, p.pieces[i].hidden)
		if to-from > mostPieces || len(text) > longestPrice {
			break
		}
		isMoney := convert.IsMoney(text)
		if !isMoney && (!isMarked || strings.Trim(text, "0123456789.,- \u00a0") != "") {
			continue
		}
		amount := p.amount(text)
		if amount == "" {
			break
		}
		// A larger element is taken only for the currency or the cents that it adds.
		if !ok || !convert.IsMoney(found.text) || strings.HasPrefix(amount, found.amount+".") {
			found, end, ok = price{amount: amount, text: text, piece: i, element: p.doc.Parent(p.pieces[i].node)}, to, true
		}
		if isMoney && strings.Contains(amount, ".") {
			break
		}
	}
	return found, end, ok
}

// amount returns the price in text, or "" if there is none above zero.
func (p *page) amount(text string) string {
	amount, err := p.hints.Price(text, "")
	if err != nil { // a shop's 3.499 is in thousands, unless something says otherwise
		format := "1.234,56"
		if strings.Contains(text, ",") {
			format = "1,234.56"
		}
		amount, _ = p.hints.Price(text, format)
	}
	if value(amount) <= 0 {
		return ""
	}
	return amount
}

// joinPrice joins pieces, and puts a point before cents that stand in an element of their own.
func (p *page) joinPrice(from, to int, withHidden bool) string {
	text := ""
	for _, at := range p.pieces[from:to] {
		if at.hidden && !withHidden {
			continue
		}
		if len(text) > longestPrice || len(at.text) > longestPrice {
			return strings.Repeat(" ", longestPrice+1)
		}
		endsInDigit := text != "" && isDigit(text[len(text)-1])
		isCents := len(at.text) >= 2 && isDigit(at.text[0]) && isDigit(at.text[1]) && (len(at.text) == 2 || !isDigit(at.text[2]) && !strings.ContainsAny(at.text[2:3], ".,%"))
		switch {
		case endsInDigit && isCents && strings.Contains(text, "."):
			text += ","
		case endsInDigit && isCents:
			text += "."
		case text == "", endsInDigit && (at.text[0] == '.' || at.text[0] == ','), isCents && strings.ContainsAny(text[len(text)-1:], ".,"):
		default:
			text += " "
		}
		text += at.text
	}
	return text
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// markup returns a key that the prices of a list's entries share.
func (p *page) markup(n tree.ID) (key string) {
	for level := 0; level < 3 && n > tree.Root; level, n = level+1, p.doc.Parent(n) {
		class := p.doc.Attr(n, "class")
		key += p.doc.LocalName(n) + "." + class[:min(len(class), 100)] + " "
	}
	return key
}

// rate scores a price by its markup, its label and its place.
func (p *page) rate(found *price) {
	at := p.pieces[found.piece]
	var near, far classes
	for n, level := found.element, 0; level < 5 && n > tree.Root && !p.holdsTitle(n); n, level = p.doc.Parent(n), level+1 {
		far |= p.classWords(n)
		if level < 3 && p.doc.End(n)-n < 24 {
			near = far
		}
	}
	label := found.text
	if before := p.pieces[max(found.piece-1, 0)].text; len(before) < 40 && !strings.ContainsAny(before, "0123456789") {
		label = before + " " + label
	}
	said := saysOf(label)
	found.isOld, found.mayBeOld = at.struck || said&oldLabel != 0, near&oldClass != 0
	found.isMarked = far&priceClass != 0 || said&priceLabel != 0 && len(wordsOf(label)) <= 5
	add := func(points float64, applies bool) {
		if applies {
			found.score += points
		}
	}
	add(3, near&priceClass != 0)
	add(1.5, near&priceClass == 0 && far&priceClass != 0)
	add(1.5, near&currentClass != 0 && near&oldClass == 0)
	add(1, said&priceLabel != 0)
	add(1, convert.IsMoney(found.text))
	add(-1.5, near&oldClass != 0)
	add(-8, found.isOld)
	add(-6, near&otherAmountClass != 0)
	add(-2, near&doubtfulClass != 0)
	add(-4, said&otherAmountLabel != 0 && saysOf(found.text)&otherAmountLabel != 0)
	add(-2, said&otherAmountLabel != 0)
	add(-2, len(wordsOf(found.text)) > 5)
	add(-2, len(wordsOf(found.text)) > 3 && !found.isMarked) // in a sentence
	add(-4, at.hidden)
	add(-8, p.isAside(at))
	add(-4, at.link != 0)
	add(-1, at.button != 0) // another size or colour
	add(-3, found.isListed)
	found.score += p.nearness(found.piece)
}

// nearness scores how close a piece is to the title: 4 beside it, and 0 some 60 pieces after it.
func (p *page) nearness(piece int) float64 {
	distance := piece - p.title
	if distance < 0 {
		distance *= -3 // what is above the title is mostly the site's own
	}
	return 6 - math.Log2(float64(distance+4))
}

func value(amount string) float64 {
	n, _ := strconv.ParseFloat(amount, 64)
	return n
}
