package rules_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/rules"
)

const storyPage = `<html lang=en><title>Rain | News</title><nav><a href=/>Home</a></nav><h1>Rain</h1><p class=date>3 days ago</p>
<div id=story><p>It rained <b>all</b> day, as it had <a href=/monday>on Monday</a> and before.</div><a rel=next href=8>Next</a>`

func TestAutoArticleAndMarkdown(t *testing.T) {
	const text, markdown = `It rained all day, as it had on Monday and before.`, `It rained **all** day, as it had [on Monday](https://shop.test/monday) and before.`
	checkFields(t, "text/html", storyPage, []fieldCase{
		{`{auto: article.title}`, `auto:"article.title"`, aString, `"Rain"`},
		{`{auto: article.published}`, `auto:"article.published"`, aString, `"2024-03-09"`},
		{`{auto: article.author}`, `auto:"article.author"`, aString, `null`},
		{`{auto: article.author, required: true}`, `auto:"article.author" skitter:"required"`, aString, `!found nothing`},
		{`{auto: article.text, re: 'rained (\w+)'}`, `auto:"article.text" re:"rained (\\w+)"`, aString, `"all"`},
		{`{auto: article, json: $.language}`, `auto:"article" jsonpath:"$.language"`, aString, `"en"`},
		{`{auto: article}`, `auto:"article"`, someJSON, `{"title":"Rain","author":null,"published":"2024-03-09","language":"en","text":"` + text + `","markdown":"# Rain\n\n` + markdown + `"}`},
		{`{auto: product}`, `auto:"product"`, reflect.TypeFor[*skitter.Product](), `null`},
		{`{auto: next}`, `auto:"next"`, aString, `"https://shop.test/p/8"`},
		{`{css: "#story", without: a, type: markdown}`, ``, nil, `"It rained **all** day, as it had and before."`},
		{`{css: "#story", type: markdown}`, `css:"#story" skitter:"markdown"`, aString, `"` + markdown + `"`},
	})
	checkFields(t, "application/json", `{"body": "<h2>A</h2><p>b_c *d*</p>"}`, []fieldCase{
		{`{json: $.body, type: markdown}`, `jsonpath:"$.body" skitter:"markdown"`, aString, `"## A\n\nb_c \\*d\\*"`},
		{`{steps: [{json: $.body}, {auto: article.text}]}`, ``, nil, `"A\n\nb_c *d*"`},
		{`{auto: article}`, `auto:"article"`, reflect.TypeFor[*skitter.Article](), `null`},
	})
	checkFields(t, "application/rss+xml", `<item><description><![CDATA[<p>a <i>b</i></p>]]></description></item>`, []fieldCase{
		{`{css: description, type: markdown}`, `css:"description" skitter:"markdown"`, aString, `"a *b*"`},
	})
}

func TestAutoProduct(t *testing.T) {
	const page = `<h1>Kettle</h1><p class=price>€19.90</p><button>Add to cart</button>
<script type=application/ld+json>{"@type":"Product","name":"Kettle","sku":"K1","offers":{"price":"19.90","priceCurrency":"EUR"}}</script>`
	checkFields(t, "text/html", page, []fieldCase{
		{`{auto: product.price}`, `auto:"product.price"`, aNumber, `19.90`},
		{`{auto: product, json: $.sku}`, `auto:"product" jsonpath:"$.sku"`, aString, `"K1"`},
	})
	var scanned struct {
		Product skitter.Product `auto:"product"`
	}
	resp := response("text/html", page)
	err := resp.Scan(&scanned)
	if direct, ok := resp.Product(); err != nil || !ok || direct != scanned.Product || direct.Currency != "EUR" {
		t.Errorf("Product gives %+v, and Scan %+v, %v", direct, scanned.Product, err)
	}
}

func TestAutoMethods(t *testing.T) {
	resp := response("text/html", storyPage)
	if a, ok := resp.Article(); !ok || a.Title != "Rain" || a.Markdown != "# Rain\n\n"+resp.Markdown(resp.CSS("#story")) {
		t.Errorf("got %+v", a)
	}
	if next := resp.NextPage(); next != "https://shop.test/p/8" {
		t.Errorf("the next page is %q", next)
	}
	if a, ok := response("application/pdf", "%PDF-1.4 some words that are no page.").Article(); ok {
		t.Errorf("a PDF gives %+v", a)
	}
}

func TestAutoRefusesAnUnknownName(t *testing.T) {
	_, err := rules.Parse("t.yaml", []byte("name: a\nstart_urls: "+caseURL+"\npages: {p: {fields: {a: {auto: article.titel}}}}"))
	if err == nil || !strings.Contains(err.Error(), `did you mean "article.title"`) {
		t.Errorf("got %v", err)
	}
}
