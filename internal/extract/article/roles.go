package article

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// roles is a set of purposes that the markup claims for an element, by its tag,
// its ARIA role or the words in its class and id. Claims may be wrong: see overrule.
type roles uint32

const (
	hidden roles = 1 << iota
	navigation
	header
	footer
	sidebar
	widget
	form
	control
	overlay
	advert
	promotion
	sharing
	related
	comments
	byline
	metadata
	caption // of a picture: part of the Markdown, which has the picture, but not of the text
	teaser  // of another page; found by its shape
	content
	articleBody
	landmark // <main>

	clutter = content - 1
)

// words maps the words of class names to roles. A word that ends in "*" is a prefix.
var words = map[roles]string{
	hidden:     "offscreen visuallyhidden screenreader noprint skip",
	navigation: "nav navbar navigation navi navbox menu submenu menubar breadcrumb* crumbs pagination pager paging pagenav toc toolbar topbar filter filters facet facets sorting editsection catlinks jump",
	header:     "header masthead",
	footer:     "footer* foot printfooter copyright colophon disclaimer disclosure legal",
	sidebar:    "sidebar* sphinxsidebar aside rail",
	widget:     "widget widgets",
	form:       "form search login signin register respond feedback",
	control:    "button buttons btn actions controls tools print vote votes rating reactions like likes headerlink tooltip dropdown readmore more next prev previous",
	overlay:    "modal popup popover dialog cookie* consent gdpr drawer offcanvas lightbox paywall",
	advert:     "ad ads adv advert* adsense adsbygoogle dfp sponsor* outbrain taboola werbung anzeige",
	promotion:  "promo* newsletter* subscri* signup optin cta banner donate signature",
	sharing:    "share* sharing social* addthis addtoany follow",
	related:    "related* recommend* popular trending recirc* similar recent latest upsell",
	comments:   "comment comments commentlist disqus kommentar* replies",
	byline:     "author* byline bio profile postprofile avatar userinfo",
	metadata:   "meta metadata postmeta postmetadata date dateline timestamp time tags categories user username",
	caption:    "caption* credit credits gallery slideshow",
	content:    "article content entry post story main body text",
}

// prefixLength is how much of a word is looked up to find a prefix that it may have.
const prefixLength = 5

var wordRoles, prefixes = func() (whole map[string]roles, prefixes map[string]string) {
	whole, prefixes = map[string]roles{}, map[string]string{}
	for role, list := range words {
		for word := range strings.FieldsSeq(list) {
			word, isPrefix := strings.CutSuffix(word, "*")
			whole[word] = role
			if isPrefix {
				prefixes[word[:prefixLength]] = word
			}
		}
	}
	return whole, prefixes
}()

var tagRoles = map[string]roles{
	"nav": navigation, "menu": navigation, "header": header, "footer": footer, "aside": sidebar,
	"form": form, "search": form, "button": control, "label": control, "dialog": overlay,
	"noscript": hidden, "template": hidden, "figcaption": caption, "main": content | landmark, "article": content,
}

var ariaRoles = map[string]roles{
	"navigation": navigation, "menu": navigation, "menubar": navigation, "toolbar": navigation, "tablist": navigation,
	"banner": header, "contentinfo": footer, "complementary": sidebar, "search": form, "form": form, "button": control,
	"dialog": overlay, "alertdialog": overlay, "tooltip": control, "main": content | landmark, "article": content,
}

// classify gives each element its tag and roles, and drops those that hold nothing to read.
func (p *page) classify() {
	known := map[string]roles{} // by class attribute, since pages repeat them
	var codeEnd tree.ID
	for id, n := range p.kept(p.body) {
		if p.doc.Kind(id) != tree.ElementNode {
			continue
		}
		name := p.doc.LocalName(id)
		n.tag = tagOf(name)
		n.dropped = n.tag == unread
		if id >= codeEnd && id != p.body { // a highlighter's classes name tokens: "comment", "meta"
			n.roles = p.rolesOf(id, name, known)
		}
		if n.tag == preformatted || n.tag == code {
			n.roles &= hidden
			codeEnd = max(codeEnd, p.doc.End(id))
		}
	}
}

func (p *page) rolesOf(id tree.ID, name string, known map[string]roles) roles {
	var class, anchor, aria string
	found := tagRoles[name]
	for a, end := p.doc.Attrs(id); a < end; a++ {
		switch p.doc.AttrLocalName(a) {
		case "class":
			class = p.doc.AttrValue(a)
		case "id":
			anchor = p.doc.AttrValue(a)
		case "role":
			aria = p.doc.AttrValue(a)
			found |= ariaRoles[aria]
		case "aria-hidden":
			if p.doc.AttrValue(a) == "true" {
				found |= hidden
			}
		case "hidden", "style":
			if p.doc.IsHidden(id) {
				found |= hidden
			}
		case "itemprop":
			if p.doc.AttrValue(a) == "articleBody" {
				found |= articleBody
			}
		}
	}
	named, ok := known[class]
	if !ok {
		named = classRoles(class)
		known[class] = named
	}
	// In documentation, an id is made from a heading or from the name of a function.
	if tag := p.nodes[id].tag; (tag == block || tag == list || tag == table) && class != "section" && (name != "section" || class != "") {
		named |= nameRoles(anchor)
	}
	if found&hidden != 0 && (aria == "tabpanel" || aria == "region" || unfolds(class)) {
		found &^= hidden
	}
	if name == "button" && (unfolds(class) || p.nodes[p.doc.Parent(id)].tag == heading) {
		return found &^ control // the heading of what it unfolds
	}
	if name == "time" {
		found |= metadata
	}
	if aria == "note" || strings.HasPrefix(aria, "doc-") || strings.Contains(class, "footnote") || strings.Contains(class, "admonition") {
		return found & hidden
	}
	if named&overlay != 0 && unfolds(class) {
		named &^= overlay
	}
	return found | named
}

// unfolds reports whether the class is that of text which a click reveals.
func unfolds(class string) bool {
	for _, word := range [...]string{"accordion", "faq", "answer", "tab-", "tabs", "toggle", "spoiler"} {
		if strings.Contains(class, word) {
			return true
		}
	}
	return false
}

func classRoles(class string) (found roles) {
	for name := range strings.FieldsSeq(class) {
		switch first, _, _ := strings.Cut(name, "-"); {
		case name == "sr-only" || name == "visually-hidden" || strings.HasPrefix(name, "screen-reader"):
			found |= hidden
		case (name == "hidden" || name == "hide" || name == "d-none") && !strings.Contains(class, ":") && !strings.Contains(class, "-block") && !strings.Contains(class, "-flex"):
			found |= hidden // and no other class shows it on a wider screen
		case first == "category" || first == "tag" || strings.ContainsAny(name, ":["):
			// The subjects of a post, or a utility class: neither tells a purpose.
		default:
			found |= nameRoles(name)
		}
	}
	return found
}

// nameRoles looks up the words of one class or id, in any of the usual spellings:
// "share-bar", "share_bar", "shareBar". It stops at a word such as "has" or
// "with", after which a name tells of the element's neighbours.
func nameRoles(name string) (found roles) {
	var buffer [24]byte
	word := buffer[:0]
	for i := 0; i <= len(name); i++ {
		var c byte
		if i < len(name) {
			c = name[i]
		}
		lower, upper := 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z'
		if len(word) > 0 && !lower && (!upper || name[i-1] >= 'a') {
			switch string(word) {
			case "has", "with", "no", "not", "and", "without":
				return found
			}
			found |= rolesOfWord(word)
			word = word[:0]
		}
		if (lower || upper) && len(word) < cap(word) {
			word = append(word, c|0x20)
		}
	}
	return found
}

func rolesOfWord(word []byte) roles {
	if len(word) > prefixLength {
		if prefix := prefixes[string(word[:prefixLength])]; prefix != "" && len(word) >= len(prefix) && string(word[:len(prefix)]) == prefix {
			return wordRoles[prefix]
		}
	}
	return wordRoles[string(word)]
}
