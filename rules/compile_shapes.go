package rules

import "github.com/skitter/skitter/internal/extract/field"

// A shape is one kind of map in a rule file. A test keeps schema.json, which
// defines each under its name, in step with these keys.
type shape struct {
	name string
	keys []string
}

var (
	fileShape     = shape{"a rule file", []string{"name", "args", "table", "settings", "start_urls", "sitemap_urls", "allowed_domains", "deny", "ignore_params", "reject", "login", "key", "script", "pages"}}
	argumentShape = shape{"an argument", []string{"default", "required", "env", "secret"}}
	requestShape  = shape{"a request", []string{"url", "method", "headers", "form", "body", "for_each", "to"}}
	forEachShape  = shape{"for_each", []string{"expr"}}
	sitemapShape  = shape{"a sitemap", []string{"url", "allow", "deny", "to"}}
	loginShape    = shape{"login", []string{"url", "css", "form", "method", "headers", "body", "fields", "send", "expect", "expired", "render"}}
	pageShape     = shape{"a page", []string{"parse", "expect", "follow", "submit", "next", "each", "where", "fields", "then", "call", "render", "contracts"}}
	queryShape    = shape{"a query", append(stepKeys(), "fields")}
	followShape   = shape{"follow", append(stepKeys(), "allow", "deny", "priority", "data", "to")}
	submitShape   = shape{"submit", []string{"css", "xpath", "form", "click", "headers", "data", "to"}}
	nextShape     = shape{"next", append(stepKeys(), "param", "in", "step", "url", "merge")}
	fieldShape    = shape{"a field", append(stepKeys(), "fields", "default", "required", "output")}
	thenShape     = shape{"then", append(stepKeys(), "url", "method", "headers", "form", "body", "fields", "to")}
	renderShape   = shape{"render", []string{"wait_for", "actions", "screenshot", "pdf", "capture", "media", "timeout"}}
	actionShape   = shape{"an action", []string{
		"click", "fill", "select", "press", "scroll", "evaluate", "wait_for", "wait_until", "wait_quiet", "sleep", "with", "as", "repeat", "limit",
	}}
	contractShape = shape{"a contract", []string{"url", "method", "headers", "form", "body", "cookies", "returns", "scrapes"}}
	returnsShape  = shape{"returns", []string{"items", "requests"}}
	boundsShape   = shape{"a range", []string{"min", "max"}}
)

// stepKeys returns the keys that every field and query has: see [stepList.addAll].
func stepKeys() (keys []string) {
	for _, kind := range field.Kinds {
		keys = append(keys, kind.Key)
	}
	return append(keys, keyExpr, "steps", "first", "value", "from", "all", "html", "type", "format", "locale")
}

// sourceKeys say where a field starts, so only one of them can stand in a map.
var sourceKeys = func() []string {
	keys := []string{"value", "steps", "first"}
	for _, kind := range field.Kinds {
		if kind.Source {
			keys = append(keys, kind.Key)
		}
	}
	return keys
}()

// The words that some keys take.
var (
	formats    = []string{"html", "xml", "json", "csv"}
	origins    = []string{"page", "url"}
	fieldTypes = field.TypeNames(func(*field.Type) bool { return true })
	paramHomes = []string{"query", "body"}
)
