package preview

import (
	"reflect"
	"strings"
	"testing"
)

func TestCopy(t *testing.T) {
	for source, want := range map[string]string{
		`<p class=a onclick=b data-skitter=9>1 &lt; 2`:           `<p data-skitter="3" class="a">1 &lt; 2</p>`,
		`<script>a</script><p>b`:                                 `<p data-skitter="4">b</p>`,
		`<a href="javascript:a" ping=b>c</a>`:                    `<a data-skitter="3" href="#">c</a>`,
		`<img src=/a srcset=/b><br>`:                             `<img data-skitter="3"><br data-skitter="4"></body>`,
		`<x"y>a`:                                                 `<span data-skitter="3">a</span>`,
		`<svg><style>&lt;/style>&lt;b> (1 &lt; 2)</style></svg>`: `\3c /style>\3c b> (1 < 2)</style>`,
	} {
		if got := (&Page{Format: "html", Text: source}).Copy(); !strings.Contains(got, want) {
			t.Errorf("the copy of %s lacks %s:\n%s", source, want, got)
		}
	}
}

func TestChoices(t *testing.T) {
	list := &Page{Format: "html", Text: `<ul><li class=row><b class=price>1</b><li class=row><b class=price>2</b></ul>`}
	data := &Page{Format: "json", Text: `{"shop": {"name": "Lamps"}}`}
	for _, c := range []struct {
		page *Page
		pick Pick
		want Choice
	}{
		{list, Pick{Element: 7, Each: "li.row"}, Choice{"item field", "b.price", "2", 2, []int{5, 7}}},
		{list, Pick{Text: "1"}, Choice{"field", "b.price", "1", 2, []int{5, 7}}},
		{data, Pick{Text: "Lamps"}, Choice{"json", "$.shop.name", "Lamps", 1, []int{}}},
	} {
		if got, err := c.page.Choices(c.pick); len(got) == 0 || !reflect.DeepEqual(got[0], c.want) {
			t.Errorf("%+v gave %+v, %v; want first %+v", c.pick, got, err, c.want)
		}
	}
	if _, err := list.Choices(Pick{Element: 8}); err == nil {
		t.Error("an element past the last was picked")
	}
}
