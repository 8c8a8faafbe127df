// Login submits a site's form before it crawls, and reads a table behind it.
package main

import (
	"context"
	"errors"
	"log"
	"net/url"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
)

type Orders struct {
	Base     string `arg:"base"`
	User     string `arg:"user,required"`
	Password string `arg:"password,required,secret"`
}

type Order struct {
	SKU string    `json:"sku" css:"td:nth-child(1)"`
	Day time.Time `json:"day" css:"td:nth-child(2)"`
}

func (*Orders) Name() string { return "orders" }

// Prepare fetches the form rather than queue it, so no job stores the password.
func (s *Orders) Prepare(c *skitter.Start) error {
	page, err := c.Fetch(&skitter.Request{URL: s.Base + "/login"})
	if err != nil {
		return err
	}
	login, err := page.FormRequest(skitter.Form{Values: url.Values{"user": {s.User}, "password": {s.Password}}}, nil)
	if err != nil {
		return err
	}
	if page, err = c.Fetch(login); err == nil && page.CSS("a.logout").Len() == 0 {
		return errors.New("the shop refused the user name or password")
	}
	return err
}

func (s *Orders) Start(c *skitter.Start) error { return c.Visit(s.Base+"/orders", s.Table) }

func (s *Orders) Table(p *skitter.Page) error {
	for row := range p.CSS("tr:has(td)").All() {
		var order Order
		if err := p.ScanFrom(row, &order); err != nil {
			p.Drop(err)
			continue
		}
		p.Emit(order)
	}
	return nil
}

func main() {
	if err := run(context.Background(), "open sesame"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, password string) error {
	shop := bookshop.Open()
	defer shop.Close()

	_, err := crawl.Run(ctx, &Orders{Base: shop.URL, User: "reader", Password: password}, crawl.Overwrite("-:jsonl"))
	return err
}
