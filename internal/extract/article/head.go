package article

import (
	"regexp"
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/base/tree"
)

// head is what a page says about itself.
type head struct {
	title        string
	meta         map[string]string // the first content of each name or property, in lower case
	citedAuthors []string          // of a scholarly paper
	canonical    string
	forumType    bool // its structured data is that of a discussion
}

func readHead(doc *tree.Document) head {
	h := head{meta: map[string]string{}}
	for id := range doc.End(tree.Root) {
		if doc.Kind(id) != tree.ElementNode {
			continue
		}
		switch doc.LocalName(id) {
		case "title":
			if h.title == "" && doc.Namespace(id) == "" {
				h.title = tidy(doc.Text(id))
			}
		case "meta":
			h.addMeta(doc, id)
		case "link":
			if h.canonical == "" && doc.Attr(id, "rel") == "canonical" {
				h.canonical = doc.Attr(id, "href")
			}
		case "script":
			h.forumType = h.forumType || doc.Attr(id, "type") == "application/ld+json" && namesDiscussion(doc.Text(id))
		case "html", "body", "div", "article", "main", "section":
			h.forumType = h.forumType || namesDiscussion(doc.Attr(id, "itemtype"))
		}
	}
	return h
}

func (h *head) addMeta(doc *tree.Document, id tree.ID) {
	value := tidy(doc.Attr(id, "content"))
	for _, attr := range [...]string{"property", "name", "itemprop", "http-equiv"} {
		key := strings.ToLower(doc.Attr(id, attr))
		if key != "" && h.meta[key] == "" {
			h.meta[key] = value
		}
		if key == "citation_author" && value != "" && len(h.citedAuthors) < maxAuthors {
			h.citedAuthors = append(h.citedAuthors, value)
		}
	}
}

func namesDiscussion(s string) bool {
	return strings.Contains(s, "DiscussionForumPosting") || strings.Contains(s, "QAPage")
}

var forumAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[/.](forums?|threads?|discussions?)[/.]|(view|show)(topic|thread)|/(questions|topic)/\d|/comments/`)
})

// isDiscussion reports whether the page is a thread of a forum, or a question with its answers.
func (h head) isDiscussion(url string) bool {
	return h.forumType || forumAddress().MatchString(url+" "+h.canonical+" "+h.meta["og:url"])
}

func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }
