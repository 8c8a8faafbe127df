package rules

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// queryIn reads a query in a language. It returns nil if that is wrong or not yet known.
func (c *compiler) queryIn(language field.Language, n *node) *selector.Query {
	if other := lookalike(n.Text); other != "" && language == field.CSS && !hasNames(n) {
		c.refuse(n, "this is read as CSS; write {%s: %q}", other, n.Text)
	}
	compiled := c.compileQuery(n, c.table.compiler(language))
	if language == field.CSS && compiled != nil {
		c.checkTypography(n, compiled.String())
	}
	return compiled
}

// typography has what spreadsheets and word processors put in for quotes and spaces.
const typography = "“”„‘’\u00a0\u200b\ufeff"

var quotedOrEscaped = regexp.MustCompile(`\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)

// checkTypography refuses what CSS would take for part of a name, and so never match.
func (c *compiler) checkTypography(n *node, css string) {
	if !strings.ContainsAny(css, typography) {
		return
	}
	for _, r := range quotedOrEscaped.ReplaceAllString(css, "") {
		if strings.ContainsRune(typography, r) {
			c.refuse(n, "%.200q has %q where CSS needs a plain quote or space; type it again", css, r)
			return
		}
	}
}

// isBlank reports whether o's query is only arguments, which are empty. That is how a
// row of a table does without a rule.
func (c *compiler) isBlank(o object) bool {
	n := blankable(o)
	if n == nil || !hasNames(n) {
		return false
	}
	text, known := c.text(n)
	return known && text == ""
}

func blankable(o object) *node { return cmp.Or(o["css"], o["xpath"], o["json"], o["column"]) }

// lookalike returns the language of a query that cannot be CSS.
func lookalike(text string) string {
	switch {
	case strings.HasPrefix(text, "/"), strings.HasPrefix(text, "./"), strings.HasPrefix(text, "@"):
		return "xpath"
	case strings.HasPrefix(text, "$."), strings.HasPrefix(text, "$["):
		return "json"
	}
	return ""
}

// compileQuery returns nil for a query that is wrong or not yet known.
func (c *compiler) compileQuery(n *node, compile func(string) (*selector.Query, error)) *selector.Query {
	source, ok := c.argument(n)
	if !ok {
		return nil
	}
	q, err := compile(source)
	if err != nil {
		c.refuse(n, "%v", err)
	}
	return q
}

// argument reads the text of a step, which must be whole and not empty.
func (c *compiler) argument(n *node) (string, bool) {
	source, ok := c.text(n)
	if n != nil && n.Cut != "" {
		c.refuse(n, "YAML reads %s as a comment, which cuts this short; put quotes around the whole, or a space after # if it is a comment", n.Cut)
	}
	if !ok {
		return "", false
	}
	if source == "" && hasNames(n) {
		c.refuse(n, "%s is empty; give it a value", n.Text)
	} else if source == "" {
		c.refuse(n, "this is empty; give it a value or remove it")
	}
	c.queried += len(source)
	if c.queried > maxQueriedTotal {
		c.overflow(n, "queries and patterns", maxQueriedTotal)
		return "", false
	}
	return source, true
}
