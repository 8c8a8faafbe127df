package skittertest_test

import (
	"fmt"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/skittertest"
)

type Teas struct{}

type Tea struct {
	Name  string  `css:"h1"`
	Price float64 `css:"p.price"`
}

func (*Teas) Name() string                   { return "teas" }
func (s *Teas) Start(c *skitter.Start) error { return c.Visit("https://shop.example/tea/1", s.Detail) }

func (s *Teas) Detail(p *skitter.Page) error {
	var tea Tea
	if err := p.Scan(&tea); err != nil {
		return err
	}
	p.Emit(tea)
	p.Follow(p.CSS("a.next"), s.Detail)
	return nil
}

func Example() {
	spider := &Teas{}
	page := skittertest.HTML("https://shop.example/tea/1", `<h1>Sencha</h1><p class="price">€7.20</p><a class="next" href="2">next</a>`)
	out, err := skittertest.New(spider).Call(spider.Detail, page)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(skittertest.Items[Tea](out), out.Requests[0].URL)
	// Output: [{Sencha 7.2}] https://shop.example/tea/2
}
