package bookshop

import "github.com/skitter/skitter"

// Spider gives each Book of the shop at Base, for examples about other things.
type Spider struct {
	Label, Base string
}

// A Book is the spider's item.
type Book struct {
	Title string  `json:"title" css:"h1"`
	Price float64 `json:"price" css:"p.price"`
}

// Name implements [skitter.Spider].
func (s *Spider) Name() string { return s.Label }

// Start implements [skitter.Spider].
func (s *Spider) Start(c *skitter.Start) error { return c.Visit(s.Base+"/list/1", s.Parse) }

// Parse follows every link, and emits the book on the page if there is one.
func (s *Spider) Parse(p *skitter.Page) error {
	p.Follow(p.CSS("a"), s.Parse)
	var b Book
	err := p.Scan(&b)
	if b.Title != "" {
		p.Emit(b)
	}
	return err
}
