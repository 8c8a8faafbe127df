package xml

import (
	"slices"
	"strings"
)

// maxJunk is how far into the source a late XML declaration is looked for.
const maxJunk = 64 << 10

// junkTags are what the warnings and banners that scripts print begin with.
var junkTags = []string{"b", "br", "div", "font", "p", "pre", "script", "style"}

// prepare makes every line end in "\n", as XML asks, and cuts off junk.
func prepare(src string) string {
	src = strings.ReplaceAll(strings.ReplaceAll(src, "\r\n", "\n"), "\r", "\n")
	return src[documentStart(src):]
}

// documentStart finds an XML declaration that comes after some HTML, whose
// first element would otherwise pass for the root.
func documentStart(src string) int {
	s := scanner{src: src[:min(len(src), maxJunk)]}
	sawJunk := false
	for t := s.next(); t.kind != endOfInput; t = s.next() {
		switch {
		case t.kind == procInstToken && isXMLDeclaration(t.name):
			return t.start
		case t.kind == startTag && !sawJunk:
			if sawJunk = slices.Contains(junkTags, strings.ToLower(t.name)); !sawJunk {
				return 0
			}
		}
	}
	return 0
}
