package product

import (
	"strings"
	"sync"
)

// labels is what a short text says.
type labels uint

const (
	priceLabel labels = 1 << iota
	oldLabel
	otherAmountLabel
	skuLabel
	weakSKULabel // it may also name a model or a coupon
	gtinLabel
	brandLabel
	buyLabel
	inStockLabel
	outOfStockLabel
)

// phrases has the wordings of each label in the major languages of shops, in lower case.
//
//nolint:misspell // they are not English
var phrases = map[labels]string{
	priceLabel: "price|now|preis|prix|precio|preço|prezzo|prijs|pris|cena|цена|ціна|fiyat|hinta|hind|ár|preț|τιμή|价格|價格|售價|価格|판매가|מחיר|السعر",
	oldLabel: "was|rrp|msrp|list price|original price|old price|compare at|previous price|uvp|statt|vorher|ancien prix|prix conseillé|au lieu de|antes|" +
		"precio anterior|pvp|pvpr|listino|anziché|adviesprijs|stara cena|běžná cena|původní cena|старая цена|原价|原價|定価|정가",
	otherAmountLabel: "shipping|delivery|postage|save|saving|savings|off|month|mo|monthly|over|orders|spend|per|excl|ex|excluding|versand|versandkosten|sparen|" +
		"ersparnis|monat|mtl|netto|livraison|économisez|mois|ht|envío|ahorra|ahorras|cuotas|mes|frete|economize|juros|parcelas|spedizione|risparmi|mese|verzending|" +
		"dostawa|rata|bez dph|доставка|экономия|мес|kargo|taksit|kg|100 g|100 ml|1 l|运费|運費|送料|배송비",
	skuLabel: "sku|asin|product code|product id|product number|product no|item code|item id|item no|item number|item #|article no|article number|art no|art nr|" +
		"stock code|stock number|catalogue number|catalog number|cat no|part number|part no|style code|style no|style number|style #|artikelnummer|artikel nr|artikelnr|" +
		"bestellnummer|bestell nr|produktnummer|référence|réf|ref|reference|code produit|code article|numéro de l objet|referencia|referência|código del producto|" +
		"código de producto|código do produto|código produto|id produto|codice articolo|codice prodotto|cod art|numero oggetto|productcode|kod produktu|" +
		"nr katalogowy|numer katalogowy|kód produktu|kód zboží|kód tovaru|cikkszám|cod produs|varenummer|varenr|tuotenumero|tuotekoodi|tootekood|produkta kods|" +
		"prekės kodas|šifra|ürün kodu|stok kodu|артикул|арт|код товара|код товару|код на продукта|κωδικός προϊόντος|מק ט|מקט|קוד מוצר|رمز المنتج|کد کالا|" +
		"รหัสสินค้า|mã sản phẩm|商品编号|商品編號|货号|貨號|商品コード|商品番号|品番|상품번호|상품코드",
	weakSKULabel: "code|item|id|código|cód|cod|codice|kod|kód|код|κωδικός|indeks|symbol",
	gtinLabel:    "ean|gtin|upc|isbn|isbn 13|ean 13|ean13|barcode|jan|штрихкод",
	brandLabel: "brand|manufacturer|brand name|marke|hersteller|marque|fabricant|marca|fabricante|produttore|merk|marka|producent|značka|výrobce|proizvajalec|" +
		"varumärke|бренд|производитель|виробник|מותג|品牌|ブランド|メーカー|브랜드",
	buyLabel: "add to cart|add to basket|add to bag|add to trolley|add to shopping bag|add to your basket|buy|buy now|order now|warenkorb|einkaufswagen|kaufen|" +
		"au panier|acheter|al carrito|a la cesta|comprar|añadir|ao carrinho|al carrello|acquista|winkelwagen|winkelmand|bestellen|do koszyka|kup|do košíku|" +
		"do košíka|koupit|kosárba|în coș|în coş|v košarico|naroči|u košaricu|varukorg|varukorgen|köp|i kurv|kjøp|ostoskoriin|ostukorvi|grozam|į krepšelį|sepete ekle|" +
		"в корзину|купить|купити|в кошик|купи|στο καλάθι|לסל|לעגלה|السلة|加入购物车|加入購物車|购买|購買|カートに入れる|カートに追加|구매하기|장바구니 담기|vào giỏ|mua ngay",
	inStockLabel: "in stock|auf lager|sofort lieferbar|vorrätig|en stock|em stock|em estoque|disponibilità immediata|op voorraad|dostępny|skladem|skladom|" +
		"raktáron|în stoc|na zalogi|dobavljivo|i lager|på lager|varastossa|stokta|в наличии|в наявності|במלאי|有货|有貨|在庫あり|còn hàng",
	outOfStockLabel: "out of stock|not in stock|sold out|currently unavailable|temporarily unavailable|no longer available|currently not available|discontinued|" +
		"ausverkauft|nicht verfügbar|nicht lieferbar|nicht auf lager|nicht mehr verfügbar|nicht vorrätig|vergriffen|rupture de stock|épuisé|indisponible|" +
		"plus disponible|agotado|sin stock|no disponible|sin existencias|esgotado|indisponível|fora de estoque|esaurito|non disponibile|uitverkocht|" +
		"niet op voorraad|niet leverbaar|niet meer leverbaar|niedostępny|brak w magazynie|brak towaru|wyprzedany|vyprodáno|není skladem|vypredané|elfogyott|" +
		"nincs raktáron|stoc epuizat|indisponibil|ni na zalogi|rasprodano|slut i lager|slutsåld|ej i lager|udsolgt|utsolgt|ikke på lager|loppuunmyyty|tükendi|" +
		"stokta yok|нет в наличии|распродано|снят с производства|немає в наявності|изчерпан|εξαντλήθηκε|אזל|غير متوفر|نفدت الكمية|ناموجود|缺货|缺貨|售罄|售完|" +
		"已下架|在庫切れ|在庫なし|売り切れ|품절|hết hàng|สินค้าหมด|stok habis|notify me when available|email when available|email me when available|this listing has ended",
}

// labelOfPhrase also has the start of each phrase, with no label.
var labelOfPhrase = sync.OnceValue(func() map[string]labels {
	all := map[string]labels{}
	for label, list := range phrases {
		for phrase := range strings.SplitSeq(list, "|") {
			words := labelWords(phrase)
			for end := range words {
				all[strings.Join(words[:end], " ")] |= 0
			}
			all[strings.Join(words, " ")] |= label
		}
	}
	return all
})

// labelWords takes each character for a word in the scripts that have no spaces.
func labelWords(text string) (words []string) {
	for _, word := range wordsOf(strings.ReplaceAll(text, "#", " no ")) {
		if strings.ContainsFunc(word, func(r rune) bool { return r >= '\u3040' }) {
			words = append(words, strings.Split(word, "")...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// saysOf returns the labels of all the phrases in a short text.
func saysOf(text string) (found labels) {
	const longestText = 120
	if len(text) > longestText {
		return 0
	}
	words := labelWords(text)
	for i := range words {
		for end := i + 1; end <= len(words); end++ {
			label, known := labelOfPhrase()[strings.Join(words[i:end], " ")]
			if !known {
				break
			}
			found |= label
		}
	}
	return found
}

// isLabel reports whether text is a label of this kind, with at most one other word.
func isLabel(text string, label labels) bool {
	words := labelWords(text)
	is := func(words []string) bool { return labelOfPhrase()[strings.Join(words, " ")]&label != 0 }
	return is(words) || len(words) > 2 && (is(words[1:]) || is(words[:len(words)-1]))
}
