package spiders

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
)

// LinkRules say which callback each of a page's links goes to. A link belongs to the first
// rule that extracts it.
type LinkRules []LinkRule

// A LinkRule sends the links that it extracts to a callback.
type LinkRule struct {
	Links LinkExtractor
	// Callback handles the linked pages. To follow their links too, it must call
	// [LinkRules.Follow] itself. The default is the callback that is running.
	Callback skitter.Callback
	Options  []skitter.Option
	// ProcessLinks may filter or change the links before they are followed.
	ProcessLinks func([]Link) []Link
	// ProcessRequest may change a link's request, or return nil to skip it.
	ProcessRequest func(r *skitter.Request, link Link, from *skitter.Page) *skitter.Request
}

// Follow visits the links of p by the rules. A page that is not HTML has none.
func (rules LinkRules) Follow(p *skitter.Page) error {
	if !isHTML(p.Response) {
		return nil
	}
	taken := map[string]bool{}
	for i, rule := range rules {
		links, err := rule.Links.extract(p.Response, p.OutputMeter())
		if err != nil {
			return fmt.Errorf("link rule %d: %w", i+1, err)
		}
		links = slices.DeleteFunc(links, func(link Link) bool { return taken[link.URL] })
		for _, link := range links {
			taken[link.URL] = true
		}
		if err := rule.follow(p, links); err != nil {
			return fmt.Errorf("link rule %d: %w", i+1, err)
		}
	}
	return nil
}

// isHTML avoids parsing an image or a PDF whose URL had no extension to reveal it.
func isHTML(r *skitter.Response) bool {
	contentType := strings.ToLower(r.Header.Get("Content-Type"))
	return contentType == "" || strings.Contains(contentType, "html")
}

func (rule LinkRule) follow(p *skitter.Page, links []Link) error {
	if rule.ProcessLinks != nil {
		links = rule.ProcessLinks(links)
	}
	for _, link := range links {
		r := skitter.NewRequest(link.URL, rule.Callback, rule.Options...)
		if r.Callback == nil && r.CallbackName == "" {
			r.CallbackName = p.Request.CallbackName
		}
		if r.Render != nil && link.Fragment != "" {
			r.URL += "#" + link.Fragment // a script may route by it
		}
		if rule.ProcessRequest != nil {
			r = rule.ProcessRequest(r, link, p)
			if r == nil {
				continue
			}
		}
		if err := p.Send(r); err != nil {
			return err
		}
	}
	return nil
}
