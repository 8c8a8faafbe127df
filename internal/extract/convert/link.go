package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

var (
	srcsetPattern      = lazyPattern(`^\S+\s+[\d.]+[wx]\s*(?:,|$)|,\s*\S+\s+[\d.]+[wx]$`)
	placeholderPattern = lazyPattern(`(?i)^(?:data:|about:|#|$)|(?:^|[/_-])(?:blank|spacer|pixel|placeholder|transparent|loading|loader|lazy|lazyload|1x1)\.(?:gif|png|svg|jpe?g|webp)(?:\?|$)`)
	// These show nothing: the second is a GIF of one pixel.
	blankPattern = lazyPattern(`^(?:about:|#|data:[^,]*,(?:$|R0lGOD[dl]hAQABA))`)
	// What a lazy loader's attribute may hold in place of a URL: a switch, a label or a template.
	noURLPattern   = lazyPattern(`^(?:data:|about:|#|(?:true|false|null|undefined|on|off|yes|no|lazy|auto|0|1)$|[^/.]* [^/.]*$)|\{\{|\{\w+\}`)
	picturePattern = lazyPattern(`(?i)^\S+\.(?:jpe?g|png|webp|avif|gif)(?:\?\S*)?$`)
)

// Link returns the URL that the first match stands for, as written, or "" if it has none.
// That is an element's href, the picture that an image shows once it has loaded, or the
// largest picture of a srcset; otherwise it is the match's text.
func Link(match selector.Selection) string {
	switch match.Kind() {
	case selector.KindArray:
		return Link(match.Children().First())
	case selector.KindObject:
		return objectLink(match)
	}
	if match.Kind() != selector.KindElement {
		text := strings.TrimSpace(match.Text())
		isNamedSet := match.Kind() == selector.KindAttribute && strings.HasSuffix(match.Name(), "srcset")
		if isNamedSet || strings.ContainsAny(text, " \t\n") && srcsetPattern().MatchString(text) {
			return largest(text)
		}
		return text
	}
	if href := firstAttr(match, "href", "xlink:href"); len(href) >= len("javascript:") && strings.EqualFold(href[:len("javascript:")], "javascript:") {
		return "" // a button
	} else if href != "" {
		return href
	}
	switch match.Name() {
	case "a", "area", "button":
		return "" // the text is a label
	case "picture":
		return imageLink(match.CSS("img", selector.OnNoMatch(nil)).First())
	case "img", "source", "iframe", "video", "audio", "embed":
		if node, _ := match.Node(); node.Doc.IsHTML() || match.Name() == "img" {
			return imageLink(match)
		}
	}
	if src := firstAttr(match, "src"); src != "" {
		return src
	}
	if inner := Anchor(match); inner.Len() > 0 {
		return Link(inner)
	}
	own, isAddress := ownLink(match)
	switch {
	case !isAddress && strings.Contains(own, " ") && !strings.ContainsAny(own, "/.?"): // as in "Sold out"
		return ""
	case strings.HasPrefix(own, "www.") && strings.Count(own, ".") > 1:
		return "//" + own
	}
	return own
}

// ownLink returns an element's text or what stands in for it, and whether that is surely an address.
func ownLink(element selector.Selection) (own string, isAddress bool) {
	text := element.Text()
	own = cmp.Or(text, firstAttr(element, "content", "url", "data-src"))
	return own, text == "" && own != "" || strings.HasPrefix(text, "/") || strings.Contains(text, "://")
}

// Anchor returns the <a> inside an element with no href, such as a cell or a heading, whose
// text is only a label. It is empty for any other match, and if the text is an address.
func Anchor(match selector.Selection) (none selector.Selection) {
	if href, _ := match.Attr("href"); href != "" || match.Kind() != selector.KindElement {
		return none
	}
	inner := match.CSS(":scope a", selector.OnNoMatch(nil), selector.FirstOnly())
	if inner.Len() == 0 {
		return none
	}
	if _, isAddress := ownLink(match); isAddress {
		return none
	}
	return inner
}

// objectLink reads an object of JSON, such as schema.org's ImageObject, which many pages
// give where others give only its URL.
func objectLink(object selector.Selection) string {
	for _, name := range [...]string{"contentUrl", "url", "href", "src", "@id"} {
		for member := range object.Children().All() {
			if !strings.EqualFold(member.Name(), name) || member.Kind() == selector.KindNull {
				continue
			}
			if link := Link(member); link != "" {
				return link
			}
		}
	}
	return ""
}

func firstAttr(element selector.Selection, names ...string) string {
	for _, name := range names {
		value, _ := element.Attr(name)
		if value = strings.TrimSpace(value); value != "" {
			return value
		}
	}
	return ""
}

// ImageURL returns the URL, as written, of the picture that an image shows once it has
// loaded, or "" if it has only a placeholder. attr returns the image's attributes. What a
// script for lazy loading would put in src goes before src itself.
func ImageURL(attr func(name string) string) string {
	for _, name := range [...]string{
		"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-echo", "data-srcset", "data-lazy-srcset", "src", "srcset",
	} {
		link := strings.TrimSpace(attr(name))
		if strings.HasSuffix(name, "srcset") {
			link = largest(link)
		}
		// Only src is judged by its name, since a real picture may be called front-loader.jpg.
		unfit := noURLPattern
		if name == "src" {
			unfit = placeholderPattern
		}
		if link != "" && !unfit().MatchString(link) {
			return link
		}
	}
	return ""
}

// imageLink also looks at the elements around an image that has only a placeholder.
func imageLink(img selector.Selection) string {
	if link := ImageURL(func(name string) string { return firstAttr(img, name) }); link != "" {
		return link
	}
	quiet := selector.OnNoMatch(nil)
	var other string
	switch {
	case img.Name() != "img":
		other = firstAttr(img.CSS(":scope > source", quiet), "src", "data-src")
	case img.Parent().Name() == "picture":
		other = largest(firstAttr(img.Parent().CSS("source", quiet), "data-srcset", "srcset"))
	default:
		other = firstAttr(img.XPath("following-sibling::*[1][self::noscript]/img", quiet), "src")
	}
	src := firstAttr(img, "src")
	if blankPattern().MatchString(src) {
		src = ""
	}
	return cmp.Or(other, pictureInData(img), src)
}

// pictureInData returns a picture's URL from any data attribute, as lazy loaders have names of their own.
func pictureInData(img selector.Selection) string {
	for attr := range img.XPath("@*[starts-with(name(), 'data-')]", selector.OnNoMatch(nil)).All() {
		if link := attr.Text(); picturePattern().MatchString(link) && !placeholderPattern().MatchString(link) && !noURLPattern().MatchString(link) {
			return link
		}
	}
	return ""
}

// largest returns the URL in a srcset with the greatest width or density. As in the HTML
// Standard, a URL ends at white space, so it may hold commas.
func largest(srcset string) (best string) {
	const space = " \t\n\f\r"
	bestSize := -1.0
	for srcset = strings.TrimLeft(srcset, space+","); srcset != ""; srcset = strings.TrimLeft(srcset, space+",") {
		end := strings.IndexAny(srcset, space)
		if end < 0 {
			end = len(srcset)
		}
		url, descriptor := srcset[:end], ""
		if srcset = srcset[end:]; !strings.HasSuffix(url, ",") {
			descriptor, srcset, _ = strings.Cut(srcset, ",")
		}
		descriptor, _, _ = strings.Cut(descriptor, "w") // a height may follow
		size, err := strconv.ParseFloat(strings.Trim(descriptor, space+"x"), 64)
		if err != nil {
			size = 1
		}
		if size > bestSize {
			best, bestSize = strings.TrimRight(url, ","), size
		}
	}
	return best
}

// Resolve makes absolute a link that was found at match. It honours the xml:base of the
// elements around the match; onPage resolves against the page itself.
func Resolve(href string, match selector.Selection, onPage func(href string) (string, error)) (string, error) {
	resolve := onPage
	for _, base := range slices.Backward(XMLBases(match)) {
		if absolute, err := resolve(base); err == nil {
			resolve = weburl.NewBase(absolute, nil).Resolve
		}
	}
	return resolve(href)
}

// maxBaseDepth bounds the search for xml:base, which is made for every link.
const maxBaseDepth = 100

// XMLBases returns the xml:base attributes that hold for match, the innermost first.
func XMLBases(match selector.Selection) (bases []string) {
	if match.Kind() == selector.KindAttribute {
		match = match.Parent()
	}
	node, ok := match.Node()
	if !ok || node.Doc.IsHTML() {
		return nil
	}
	d := node.Doc
	name, ok := d.Lookup("base")
	for n, depth := node.ID, 0; ok && n != tree.Root && depth < maxBaseDepth; n, depth = d.Parent(n), depth+1 {
		for a, end := d.Attrs(n); a < end; a++ {
			if d.AttrName(a) == name && d.AttrPrefix(a) == "xml" {
				bases = append(bases, d.AttrValue(a))
			}
		}
	}
	return bases
}
