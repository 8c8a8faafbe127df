package nextpage

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/skitter/skitter/internal/base/tree"
)

// A number is one of a row such as "1 2 3 … 9".
type number struct {
	node  tree.ID
	value int
	href  string
}

// addToRow takes the next text or link of the page. Words end a row; punctuation does not.
func (f *finder) addToRow(n tree.ID, text, href string) {
	const longest = 200
	if len(text) > longest && strings.TrimSpace(text) != "" {
		f.endRow()
		return
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 2 && isPageWord(words[0]) { // "Page 2", which is often for screen readers only
		words = words[1:]
	}
	if len(words) == 0 || len(words) == 1 && isPageWord(words[0]) {
		return
	}
	value, err := strconv.Atoi(words[0])
	if err != nil || len(words) > 1 && !strings.EqualFold(words[1], "current") {
		f.endRow()
		return
	}
	f.row = append(f.row, number{n, value, href})
}

// endRow marks the link after the current page's number, if the row is a pager.
func (f *finder) endRow() {
	row := f.row
	f.row = f.row[:0]
	if len(row) == 0 || len(row) == 1 && row[0].value != 2 {
		return
	}
	current, plain := -1, 0
	for i, n := range row {
		if i > 0 && n.value <= row[i-1].value {
			continue
		}
		if f.isCurrent(n) {
			plain++
			if current < 0 || row[current].value+1 != row[current+1].value {
				current = i
			}
		}
	}
	next := number{}
	switch {
	case plain > 2: // a calendar, or a table of figures
		return
	case current < 0 && row[0].value == 2:
		// Lists of threads have such rows too, so this counts only with a URL that counts on.
		if link := f.otherPage(row[0].href); link == "" || !f.extendsPage(link) {
			return
		}
		next = row[0]
	case current >= 0 && current+1 < len(row) && row[current+1].value == row[current].value+1:
		next = row[current+1]
	default:
		f.isLast = f.isLast || current > 0 && current == len(row)-1 && plain == 1 && row[current-1].value+1 == row[current].value
		return
	}
	found := nextNumber | f.surroundings(next.node)
	if slices.ContainsFunc(row, func(n number) bool { return n.value == next.value+1 || n.value == next.value-2 }) && plain == 1 {
		found |= inPager
	}
	f.note(next.href, found)
}

func (f *finder) isCurrent(n number) bool {
	if f.otherPage(n.href) == "" || f.doc.Attr(n.node, "aria-current") != "" && f.doc.Attr(n.node, "aria-current") != "false" {
		return true
	}
	names := strings.ReplaceAll(f.names(n.node)+" "+f.names(f.doc.Parent(n.node)), "inactive", "")
	return containsAny(names, "current", "active", "selected")
}

var (
	digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
	// counter matches a page's number, or with the second group its offset.
	counter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[/?&;_.,-](?:(p|pg|pn|\w*page[ds]?(?:_?n[ou]\w*|_?index)?|pagen_\d|pagina|seite|strona|sayfa|sida|side)|(offset|start|from|skip))[=/_:-]?(\d{1,7})\b`)
	})
)

// count compares the numbers in link with those in the page's URL.
func (f *finder) count(link string) signs {
	to, _ := url.Parse(link) // otherPage has parsed it
	here, there := f.page.RequestURI(), to.RequestURI()
	from, _ := position(here)
	switch at, isOffset := position(there); {
	case at < 0:
	case at == max(from, 1)+1, from == 0 && at == 1, isOffset && at > max(from, 0):
		return countsOn
	case at < from:
		return countsBack
	}
	if digits().ReplaceAllString(here, "0") != digits().ReplaceAllString(there, "0") {
		return 0
	}
	var found signs
	others := digits().FindAllString(there, -1)
	for i, own := range digits().FindAllString(here, -1) {
		a, _ := strconv.Atoi(own)
		b, _ := strconv.Atoi(others[i])
		switch {
		case a == b:
		case b == a+1 && found == 0:
			found = countsOn
		default:
			return 0
		}
	}
	return found
}

// position returns the page number or offset in a URL's path and query, or -1.
func position(uri string) (at int, isOffset bool) {
	at = -1
	for _, m := range counter().FindAllStringSubmatch(uri, -1) {
		if name := strings.ToLower(m[1]); !strings.HasSuffix(name, "perpage") && !strings.HasSuffix(name, "per_page") {
			at, _ = strconv.Atoi(m[3])
			isOffset = m[2] != ""
		}
	}
	return at, isOffset
}

// extendsPage reports whether link is the page's URL with a counter added.
func (f *finder) extendsPage(link string) bool {
	to, _ := url.Parse(link)
	bare := func(u *url.URL) string { return strings.Trim(counter().ReplaceAllString(u.RequestURI(), ""), "/?&") }
	return bare(to) == bare(f.page)
}
