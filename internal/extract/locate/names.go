package locate

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/skitter/skitter/selector"
)

const (
	maxName    = 48 // bytes
	maxClasses = 4  // of one element, of each sort
)

var (
	// generated matches what a build tool or a database made up, which the next
	// build or the next page will not have: css-1x2y3z, Price_main__a8Xk2, item-4711.
	generated = regexp.MustCompile(`\d{2}|[a-zA-Z]\d[a-zA-Z]|[-_]\d[a-zA-Z]{2}|^(css|sc|jsx|svelte|ng|ember)-|^[_:]|[a-z][A-Z]{2}[a-z]|([a-z]{1,2}[A-Z]){3}`)
	numbered  = regexp.MustCompile(`[-_]\d+($|[-_])|^[a-zA-Z]+\d+$`)
	stemmed   = regexp.MustCompile(`^(_?([a-zA-Z][a-zA-Z_-]{3,}[a-zA-Z])(__|--|_))[\w-]{4,12}$`)
	// look matches the classes of layout, colour and state.
	look = regexp.MustCompile(`[:/\[]|\d$|^(col|row|d|[mp][trblxyse]?|[wh]|gap|bg|font|fw|border|rounded|shadow|flex|grid|items|justify|align|float|pull|` +
		`is|has|no|category|tag|status|format|btn|leading|tracking|text)-|^(row|col|flex|grid|block|inline|relative|absolute|container|wrapper|clearfix|left|right|center|bold|small|large|` +
		`active|selected|current|odd|even|first|last|hidden|visible|open)$`)
)

// isChosen reports whether a person seems to have chosen the name, to say what
// something is.
func isChosen(name string) bool {
	return name != "" && len(name) <= maxName && !generated.MatchString(name) && !unicode.IsDigit(rune(name[len(name)-1]))
}

// classesOf returns the classes that say what e is, and those that say how it looks.
func classesOf(e selector.Selection) (meaningful, looks []string) {
	list, _ := e.Attr("class")
	for class := range strings.FieldsSeq(list) {
		switch isLook := look.MatchString(class); {
		case len(class) > maxName || generated.MatchString(class):
		case isLook && len(looks) < maxClasses:
			looks = append(looks, class)
		case !isLook && len(meaningful) < maxClasses:
			meaningful = append(meaningful, class)
		}
	}
	return meaningful, looks
}

// hashedClasses returns the classes that a build tool made up. They hold on every page until
// the next build, unlike those that have an item's number.
func hashedClasses(e selector.Selection) (hashed []string) {
	list, _ := e.Attr("class")
	for class := range strings.FieldsSeq(list) {
		if len(class) <= maxName && len(hashed) < maxClasses && generated.MatchString(class) && !numbered.MatchString(class) && !strings.ContainsAny(class, ":/[") {
			hashed = append(hashed, class)
		}
	}
	return hashed
}

// stemOf returns the part of a class such as Price_main__a8Xk2 that outlives a build, or "".
func stemOf(class string) string {
	if match := stemmed.FindStringSubmatch(class); match != nil && isChosen(match[2]) {
		return match[1]
	}
	return ""
}

// typeSelector matches e's tag. In XML the prefix is the document's own.
func typeSelector(e selector.Selection) string {
	if prefix, local, ok := strings.Cut(e.Name(), ":"); ok && e.XPath("string(namespace-uri())").Get() != "" {
		return identifier(prefix) + "|" + identifier(local)
	}
	return identifier(e.Name())
}

// identifier escapes a name for CSS.
func identifier(name string) string {
	var escaped strings.Builder
	for i, r := range name {
		switch leading := i == 0 || i == 1 && name[0] == '-'; {
		case !unicode.IsPrint(r) || leading && unicode.IsDigit(r):
			fmt.Fprintf(&escaped, `\%x `, r)
		case r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' && name != "-":
			escaped.WriteRune(r)
		default:
			escaped.WriteString(`\` + string(r))
		}
	}
	return escaped.String()
}

func attributeValue(value string) string {
	if identifier(value) == value {
		return value
	}
	return quote(value)
}

// quote writes a CSS string.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		switch {
		case !unicode.IsPrint(r):
			quoted = fmt.Appendf(quoted, `\%x `, r)
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		default:
			quoted = append(quoted, string(r)...)
		}
	}
	return string(quoted) + `"`
}
