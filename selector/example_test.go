package selector_test

import (
	"fmt"

	"github.com/skitter/skitter/selector"
)

func Example() {
	page := selector.ParseHTML(`<ul>
		<li class=product><a href=/p/1>Fig <b>jam</b></a> £3.20
		<li class=product><a href=/p/2>Oat cakes</a> £1.75`)
	for row := range page.CSS("li.product").All() {
		fmt.Println(row.CSS("a").Text(), row.CSS("a::attr(href)").Get(), row.Re(`£([\d.]+)`).Get())
	}
	// Output:
	// Fig jam /p/1 3.20
	// Oat cakes /p/2 1.75
}

func ExampleSelection_XPath() {
	page := selector.ParseHTML(`<table><tr><th>Weight<td>340 g<tr><th>Stock<td>12</table>`)
	fmt.Println(page.XPath("//th[. = $label]/following-sibling::td", selector.Var("label", "Stock")).Text())
	// Output: 12
}

func ExampleSelection_JSON() {
	page := selector.ParseHTML(`<script type="application/ld+json">{"offers": [{"price": 3.20}, {"price": 12.00}]}</script>`)
	fmt.Println(page.CSS("script").JSON("$.offers[?@.price < 10].price").GetAll())
	// Output: [3.20]
}

func ExampleSelection_Err() {
	fmt.Println(selector.ParseHTML("<p>").CSS("p:frist-child").CSS("a").Err())
	// Output:
	// bad query at character 3: no pseudo-class :frist-child; did you mean "first-child"?
	//     p:frist-child
	//       ^
}

func ExampleXMLRecords() {
	const feed = `<rss xmlns:dc="http://purl.org/dc/elements/1.1/">
		<item><title>Tides</title><dc:creator>Harbour office</dc:creator></item>
		<item><title>Fees</title><dc:creator>Council</dc:creator></item></rss>`
	for item := range selector.XMLRecords(feed, "item", selector.LooseNamespaces()) {
		fmt.Printf("%s: %s\n", item.CSS("title").Text(), item.XPath("dc:creator").Text())
	}
	// Output:
	// Tides: Harbour office
	// Fees: Council
}
