package nextpage

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

func resolver(root selector.Selection, pageURL string) func(string) (string, error) {
	base := weburl.NewBase(pageURL, nil)
	if href, ok := root.CSS("base[href]").Attr("href"); ok {
		if other, err := base.Resolve(href); err == nil {
			base = weburl.NewBase(other, nil)
		}
	}
	return base.Resolve
}

func find(page, pageURL string) string {
	root := selector.ParseHTML(page)
	return Find(root, pageURL, resolver(root, pageURL))
}

var examples = []struct{ at, page, want string }{
	{"/", `<link rel=next href=/b>`, "/b"},
	{"/", `<a href=/b>Nächste Seite &raquo;</a>`, "/b"},
	{"/", `<a href=/b><img alt="次へ" src=a.png></a>`, "/b"},
	{"/", `<a href=/b aria-label="Go to next page"><svg></svg></a>`, "/b"},
	{"/l?page=2", `<a href="?page=9">&raquo;</a> <a href="?page=3">&rsaquo;</a>`, "/l?page=3"},
	{"/b", `<a href=/a>1</a> | <b>2</b> | <a href=/c>3</a> … <a href=/z>9</a>`, "/c"},
	{"/l/a", `<ul class=pager><li class=active><a href=/l/0>1</a><li><a href=/l/b>2</a></ul>`, "/l/b"},
	{"/l", `Pages: <a href="/l?start=20">2</a> <a href="/l?start=40">3</a>`, "/l?start=20"},
	{"/page/2/", `<a href=/page/3/>&larr; Older posts</a> <a href=/ class=next>Newer posts &rarr;</a>`, "/page/3/"},

	{"/l?page=3", `<div class=pager><a href="?page=1">1</a> <a href="?page=2">2</a> <b>3</b> <a href="?page=3">Next</a></div>`, ""},
	{"/l?page=3", `<a href="?page=1">Next</a>`, ""},
	{"/l", `<li class=disabled><a href="?page=2">Next</a>`, ""},
	{"/l/2", `<link rel=next href=/l/3><a href=/l>1</a> <b>2</b>`, ""},
	{"/", `<ul class=pager><li class=date-next><a href="?m=2024-04" title="Go to next month">&raquo;</a></ul>`, ""},
	{"/", `<div class=carousel><a href=/b class=next>&gt;</a><a href=#c>Next</a></div>`, ""},
	{"/", `<a href=https://other.example/>Next</a> <a href="javascript:go(2)">Next</a> <a href=/b>Next generation</a> <a href=/c>More</a>`, ""},
	{"/", `<table><tr><td>1<td><a href=/2024/05/02>2</a><td>3<td>4<td>5</table>`, ""},
	{"/forum", `<a href=/t/7>A thread</a> <a href=/t/7/page/2>2</a> <a href=/t/7/page/3>3</a>`, ""},
	{"/post-a", `<a rel=next href=/post-b>Another post with its own title</a>`, ""},
}

func TestFind(t *testing.T) {
	const site = "https://shop.example"
	for _, e := range examples {
		if got := strings.TrimPrefix(find(e.page, site+e.at), site); got != e.want {
			t.Errorf("%s at %s: got %q, want %q", e.page, e.at, got, e.want)
		}
	}
}

// The score is F1 by page. The set takes a blog's "newer posts" for its next page,
// which would end a crawl on the first, so there is a second score without those blogs.
func TestLabelledPages(t *testing.T) {
	pages := testenv.Pages(t, "paging")
	var all, undisputed score
	blog := regexp.MustCompile(`(?i)(older|newer) posts`)
	for id, c := range testenv.Answers[struct {
		URL  string
		Next []string
	}](t, "paging") {
		root := selector.ParseHTML(pages[id])
		resolve := resolver(root, c.URL)
		got := Find(root, c.URL, resolve)
		right := got != "" && slices.ContainsFunc(c.Next, func(href string) bool {
			want, _ := resolve(href)
			return plain(want) == plain(got)
		})
		all.add(right, got != "", len(c.Next) > 0)
		if !slices.ContainsFunc(root.CSS("a").Texts(), blog.MatchString) {
			undisputed.add(right, got != "", len(c.Next) > 0)
		}
		if !right && (got != "" || len(c.Next) > 0) {
			t.Logf("%s %s: got %q, want %q", id, c.URL, got, c.Next)
		}
	}
	t.Logf("F1 %.3f %+v; without those blogs %.3f %+v", all.f1(), all, undisputed.f1(), undisputed)
	if all.f1() < 0.83 || undisputed.f1() < 0.91 {
		t.Error("want at least 0.83 and 0.91")
	}
}

type score struct{ right, given, wanted float64 }

func (s *score) add(right, given, wanted bool) {
	s.right, s.given, s.wanted = s.right+one(right), s.given+one(given), s.wanted+one(wanted)
}

func (s *score) f1() float64 { return 2 * s.right / (s.given + s.wanted) }

func plain(link string) string { return regexp.MustCompile(`^https?:|#.*`).ReplaceAllString(link, "") }

func one(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func FuzzNextIsAnotherPageOfTheSite(f *testing.F) {
	for _, e := range examples {
		f.Add(e.page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		const here = "https://shop.example/l?page=2"
		if got := find(page, here); got == here || got != "" && !strings.Contains(got, "shop.example") {
			t.Fatalf("%q gave %s", page, got)
		}
	})
}
