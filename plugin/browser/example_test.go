package browser_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

type Lamps struct{ URL string }

func (*Lamps) Name() string { return "lamps" }

func (s *Lamps) Start(c *skitter.Start) error {
	return c.Visit(s.URL, s.List, skitter.WithRender(skitter.Render{
		WaitFor: "li",
		Actions: []skitter.Action{{Click: "button", Repeat: true}, {Evaluate: "document.title", As: "title"}},
		Capture: "/api/",
	}))
}

func (s *Lamps) List(p *skitter.Page) error {
	for _, capture := range p.Captures() {
		p.Emit(map[string]any{"name": capture.JSON("$.name").Get(), "list": p.Rendering.Values["title"]})
	}
	return nil
}

func TestTheManualsSpider(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/lamps":         add + `<title>Lamps</title><li>Desk<button onclick="fetch('/api/more.json'); this.remove()">More</button>`,
		"/api/more.json": `{"name": "Floor"}`,
	})
	var got []string
	_, err := crawl.Run(t.Context(), &Lamps{URL: s.URL + "/lamps"}, crawl.Set("BROWSER_URL", sharedBrowser(t)), crawl.LogTo(io.Discard),
		crawl.On(func(scraped skitter.ItemScraped) {
			item := scraped.Item.(map[string]any)
			got = append(got, fmt.Sprintf("%s %s", item["name"], item["list"]))
		}))
	equal(t, "error", err, nil)
	equal(t, "items", strings.Join(got, ","), `Floor "Lamps"`)
}
