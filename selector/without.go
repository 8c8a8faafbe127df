package selector

import (
	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// Without returns each element of s less the parts of it that the CSS selector q finds,
// such as ".advert, aside". An element that loses a part is a copy, with no parent or
// siblings. A string in s is first parsed as HTML.
func (s Selection) Without(q string, opts ...Option) Selection {
	opts = append(opts[:len(opts):len(opts)], OnNoMatch(nil))
	kept := make([]item, 0, len(s.items))
	for match := range s.All() {
		if match.Kind() == KindString {
			match = match.CSS(":root", opts...)
		}
		if match.Kind() != KindElement {
			kept = append(kept, match.items...)
			continue
		}
		parts := match.CSS(q, opts...)
		if parts.err != nil {
			return parts
		}
		var omit []tree.ID
		for _, part := range parts.items {
			if part.node.InTree() {
				omit = append(omit, part.node.ID())
			}
		}
		it := match.items[0]
		if omit != nil {
			copied := &query.Document{Document: it.markup.Without(it.node.ID(), omit)}
			it = item{&source{markup: copied, scripting: it.scripting}, query.At(copied.RootElement())}
		}
		kept = append(kept, it)
	}
	s.items = kept
	return s
}
