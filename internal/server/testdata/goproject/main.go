// Goproject is a project with one Go spider.
package main

import (
	"fmt"
	"os"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/cli"
)

type Titles struct {
	URL string `arg:"url"`
}

func (*Titles) Name() string { return "titles" }

func (s *Titles) Start(c *skitter.Start) error { return c.Visit(s.URL, s.ReadTitle) }

func (*Titles) ReadTitle(p *skitter.Page) error {
	fmt.Println("printed by the spider")
	var item struct {
		Title string `json:"title" css:"h1"`
	}
	err := p.Scan(&item)
	p.Emit(item)
	return err
}

func (*Titles) Crash(*skitter.Page) error {
	os.Exit(9)
	return nil
}

func main() {
	fmt.Print("printed at the start")
	cli.Main(cli.Project{Spiders: []func() skitter.Spider{func() skitter.Spider { return &Titles{} }}})
}
