package rules_test

import (
	"testing"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/rules"
)

func TestLinksGoInOrderOfPriority(t *testing.T) {
	for follow, want := range map[string]string{
		`[{css: .a, priority: -1}, {css: .b}, {css: .c, priority: 2}]`: "cba",
		`{priority: "5 if value.endswith('/b') else 0"}`:               "bac",
		`{priority: {expr: "value.endswith('/c')"}}`:                   "cab",
		`{priority: {xpath: "@rank"}}`:                                 "bca",
	} {
		s := serve(t, pages{
			"/":  `<a class=a href=/a></a><a class=b href=/b rank=1></a><a class=c href=/c rank=3></a><a class=b href=/b rank=7.2></a>`,
			"/a": "<h1>a</h1>", "/b": "<h1>b</h1>", "/c": "<h1>c</h1>",
		}.ServeHTTP)
		o := s.crawl(t, "name: s\nstart_urls: ['"+s.URL+"/']\npages: {p: {each: h1, fields: {t: h1}, follow: "+follow+"}}", crawl.Set("CONCURRENT_REQUESTS", 1))
		asked := s.asked
		var order []byte
		for _, line := range asked[len(asked)-3:] {
			order = append(order, line[len(line)-1])
		}
		if string(order) != want {
			t.Errorf("%s: asked for %q, want the order %s (%v)", follow, asked, want, o.err)
		}
	}
}

func TestIgnoredParametersDoNotMakeAPageNew(t *testing.T) {
	s := serve(t, pages{"/": `<h1>home</h1><a href="/?sort=up"></a><a href="/?ref_src=x"></a>`}.ServeHTTP)
	const rest = "\npages: {p: {fields: {t: h1}, follow: a}}"
	s.crawl(t, "name: s\nignore_params: [sort, 'ref_*']\nstart_urls: ['"+s.URL+"/']"+rest).wantItems(t, `{"t":"home"}`)
	_, err := rules.Parse("test.yaml", []byte("name: s\nignore_params: sort, ref\nstart_urls: ['https://shop.example/']"+rest))
	if err == nil {
		t.Fatal("a list without brackets was accepted")
	}
	wantParts(t, err.Error(), "write a list of names")
}
