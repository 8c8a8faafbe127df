package product

import (
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/base/tree"
)

// classes is what the words in an element's class and id suggest.
type classes uint

const (
	priceClass classes = 1 << iota
	currentClass
	oldClass
	struckClass
	otherAmountClass // money that is not the price
	doubtfulClass    // money that may not be
	asideClass
	hiddenClass
)

var classOfWord = sync.OnceValue(func() map[string]classes {
	words := map[string]classes{}
	for class, list := range map[classes]string{
		priceClass:   "price prices pricing prc preis prix precio preco prezzo prijs pris cena fiyat harga cost",
		currentClass: "current sale special final now new our actual main offer selling sales deal buybox promo discounted reduced",
		oldClass:     "old was regular original list compare rrp msrp uvp before previous prev former retail orig",
		struckClass:  "strike strikethrough striked crossed linethrough through oldprice",
		otherAmountClass: "shipping delivery ship saving savings save saved installment installments instalment monthly month finance financing credit " +
			"ppu excl excluding points bonus coupon warranty fee subtotal",
		doubtfulClass: "unit per tax vat total member club",
		asideClass: "related recommended recommendation recommendations reco recs similar upsell upsells crosssell cross accessories recently viewed " +
			"sponsored carousel minicart footer reviews suggestions bestsellers",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = class
		}
	}
	return words
})

// classWords returns what the class, id and like attributes of n suggest.
func (p *page) classWords(n tree.ID) (found classes) {
	const longest = 300
	for a, end := p.doc.Attrs(n); a < end; a++ {
		switch p.doc.AttrLocalName(a) {
		case "class", "id", "itemprop", "data-testid", "data-test", "data-price-type":
			names := p.doc.AttrValue(a)
			found |= classesOf(names[:min(len(names), longest)])
		}
	}
	return found
}

// classesOf splits names at punctuation and capitals, and looks each word up.
func classesOf(names string) (found classes) {
	for name := range strings.FieldsSeq(names) {
		if name == "hidden" || name == "hide" || strings.HasSuffix(name, "-hidden") && !strings.Contains(name, "overflow") && !strings.Contains(name, "visually") {
			found |= hiddenClass
		}
	}
	start := 0
	for i := 0; i <= len(names); i++ {
		if i < len(names) && 'a' <= names[i] && names[i] <= 'z' {
			continue
		}
		isCapital := i < len(names) && 'A' <= names[i] && names[i] <= 'Z'
		if isCapital && i > start && names[i-1] <= 'Z' {
			continue
		}
		word := strings.ToLower(names[start:i])
		found |= classOfWord()[word]
		if strings.Contains(word, "price") {
			found |= priceClass | classOfWord()[strings.Replace(word, "price", "", 1)]
		}
		start = i
		if !isCapital {
			start++
		}
	}
	return found
}
