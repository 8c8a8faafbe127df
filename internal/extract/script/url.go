package script

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/internal/web/weburl"
)

// urlModule has the functions of Python's urllib.parse, and two of w3lib.url.
func urlModule() *module {
	return &module{name: "url", members: methods{
		"urljoin": joinURL, "urlparse": parseURL, "urlsplit": parseURL, "urlunparse": unparseURL, "urlunsplit": unparseURL,
		"urlencode": encodeQuery, "parse_qs": parseQuery, "parse_qsl": parseQuery,
		"quote": quoter("/", "%20"), "quote_plus": quoter("", "+"),
		"unquote": stringFunction(unquote), "unquote_plus": stringFunction(unquotePlus),
		"url_query_parameter": queryParameter, "add_or_replace_parameter": replaceParameter,
	}.values()}
}

func joinURL(c call) (starlark.Value, error) {
	var base, reference string
	if err := c.unpack("base", &base, "url", &reference); err != nil {
		return nil, err
	}
	base, err := weburl.Parse(base)
	if err != nil {
		return nil, c.errorf("its first argument must be an absolute URL: %w", err)
	}
	return c.resolved(weburl.NewBase(base, nil).Resolve, reference)
}

// resolved makes a reference absolute. One with a scheme such as mailto: stays as it is.
func (c call) resolved(resolve func(string) (string, error), reference string) (starlark.Value, error) {
	absolute, err := resolve(reference)
	if scheme := splitURL(reference).scheme; err != nil && scheme != "" && scheme != "http" && scheme != "https" {
		return starlark.String(reference), nil
	} else if err != nil {
		return nil, c.errorf("%w", err)
	}
	return c.made(starlark.String(absolute))
}

// A link is the result of urlparse: the parts of a URL as they are written.
type link struct {
	opaque
	scheme, netloc, path, query, fragment string
	// hasParams makes it a sequence of six, as urlparse's is. The params are always empty.
	hasParams bool
}

func splitURL(text string) *link {
	l := &link{}
	text, l.fragment, _ = strings.Cut(strings.TrimSpace(text), "#")
	text, l.query, _ = strings.Cut(text, "?")
	if scheme, rest, ok := strings.Cut(text, ":"); ok && strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+-.") == "" {
		l.scheme, text = strings.ToLower(scheme), rest
	}
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		l.netloc, _, _ = strings.Cut(rest, "/")
		text = rest[len(l.netloc):]
	}
	l.path = text
	return l
}

func parseURL(c call) (starlark.Value, error) {
	var text string
	if err := c.unpack("url", &text); err != nil {
		return nil, err
	}
	l := splitURL(text)
	l.hasParams = c.name == "urlparse"
	return l, c.spend(2, valueSize)
}

func unparseURL(c call) (starlark.Value, error) {
	var parts starlark.Indexable
	if err := c.unpack("parts", &parts); err != nil {
		return nil, err
	}
	n := parts.Len()
	if n != 5 && n != 6 {
		return nil, c.errorf("this needs the parts of a URL, as urlparse gives them")
	}
	part := func(i int) string { return asString(parts.Index(i)) }
	l := link{scheme: part(0), netloc: part(1), path: part(2), query: part(n - 2), fragment: part(n - 1)}
	if n == 6 && part(3) != "" {
		l.path += ";" + part(3)
	}
	return c.made(starlark.String(l.String()))
}

func (l *link) String() string {
	around := func(before, part, after string) string {
		if part == "" {
			return ""
		}
		return before + part + after
	}
	path := l.path
	if l.netloc != "" {
		path = around("/", strings.TrimPrefix(path, "/"), "")
		path = cmp.Or(path, l.path)
	}
	return around("", l.scheme, ":") + around("//", l.netloc, "") + path + around("?", l.query, "") + around("#", l.fragment, "")
}

func (l *link) Type() string { return "url" }

func (l *link) parts() *starlark.List {
	parts := []string{l.scheme, l.netloc, l.path, l.query, l.fragment}
	if l.hasParams {
		parts = slices.Insert(parts, 3, "")
	}
	return stringList(parts)
}

func (l *link) Len() int { return l.parts().Len() }

func (l *link) Index(i int) starlark.Value { return l.parts().Index(i) }

func (l *link) Iterate() starlark.Iterator { return l.parts().Iterate() }

func (l *link) attribute(_ *Run, name string) (starlark.Value, error) {
	host, port := l.netloc[strings.LastIndexByte(l.netloc, '@')+1:], ""
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	switch {
	case name == "hostname" && host == "", name == "port" && port == "":
		return starlark.None, nil
	case name == "port":
		return fromNumber(port)
	}
	parts := map[string]string{
		"scheme": l.scheme, "netloc": l.netloc, "path": l.path, "params": "", "query": l.query, "fragment": l.fragment,
		"hostname": strings.ToLower(strings.Trim(host, "[]")),
	}
	if part, ok := parts[name]; ok {
		return starlark.String(part), nil
	}
	return nil, nil
}

func linkMethods() methods {
	return methods{
		"geturl": func(c call) (starlark.Value, error) { return c.made(starlark.String(c.self.String())) },
		"_replace": func(c call) (starlark.Value, error) {
			l := *self[*link](c)
			if err := c.unpack("scheme?", &l.scheme, "netloc?", &l.netloc, "path?", &l.path, "query?", &l.query, "fragment?", &l.fragment); err != nil {
				return nil, err
			}
			return &l, c.spend(2, valueSize)
		},
	}
}

func quote(text, safe, space string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		switch {
		case 'a' <= b|0x20 && b|0x20 <= 'z', '0' <= b && b <= '9', b < 0x80 && strings.IndexByte("_.-~"+safe, b) >= 0:
			out.WriteByte(b)
		case b == ' ':
			out.WriteString(space)
		default:
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}

func quoter(defaultSafe, space string) function {
	return func(c call) (starlark.Value, error) {
		var text string
		safe := defaultSafe
		if err := c.unpack("string", &text, "safe?", &safe); err != nil {
			return nil, err
		}
		return c.made(starlark.String(quote(text, safe, space)))
	}
}

// unquote leaves a % that begins no escape, where net/url would fail.
func unquote(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '%' && i+2 < len(text) {
			if decoded, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				b, i = decoded[0], i+2
			}
		}
		out = append(out, b)
	}
	return strings.ToValidUTF8(string(out), "\ufffd")
}

func unquotePlus(text string) string { return unquote(strings.ReplaceAll(text, "+", " ")) }

// encodeQuery is urlencode. A list repeats its name, as with doseq=True.
func encodeQuery(c call) (starlark.Value, error) {
	var query starlark.Value
	var safe string
	var doseq bool
	if err := c.unpack("query", &query, "doseq?", &doseq, "safe?", &safe); err != nil {
		return nil, err
	}
	pairs, err := c.textPairs(query)
	if err != nil {
		return nil, c.errorf("%w", err)
	}
	params := make([]string, len(pairs))
	for i, pair := range pairs {
		params[i] = quote(pair.Name, safe, "+") + "=" + quote(pair.Value, safe, "+")
	}
	return c.made(starlark.String(strings.Join(params, "&")))
}

// A Pair is one value of a form, a query or a header.
type Pair struct{ Name, Value string }

// textPairs reads a dict or a list of pairs. A value that is a list repeats its name, and
// None leaves it out.
func (r *Run) textPairs(v starlark.Value) (pairs []Pair, err error) {
	if d, ok := v.(*starlark.Dict); ok {
		if v, err = (call{Run: r, name: "items", self: d}).native(); err != nil {
			return nil, err
		}
	}
	entries, err := r.members(v)
	if _, isText := v.(starlark.String); err != nil || isText {
		return nil, cmp.Or(r.exceeded, wrongType(v, "a dict or a list of pairs"))
	}
	for _, entry := range entries {
		pair, ok := entry.(starlark.Indexable)
		if !ok || pair.Len() != 2 {
			return nil, wrongType(entry, "a pair of a name and a value")
		}
		values := []starlark.Value{pair.Index(1)}
		if _, isList := values[0].(starlark.Sequence); isList {
			if values, err = r.members(values[0]); err != nil {
				return nil, err
			}
		}
		for _, value := range values {
			if value == starlark.None {
				continue
			}
			name, nameErr := r.keyText(pair.Index(0))
			text, err := r.scalarText(value)
			if err = cmp.Or(nameErr, err, r.spend(1, valueSize+len(text))); err != nil {
				return nil, err
			}
			pairs = append(pairs, Pair{name, text})
		}
	}
	return pairs, nil
}

func (r *Run) scalarText(v starlark.Value) (string, error) {
	if _, isSelection := v.(*selection); isSelection {
		_, err := r.toData(v, 0)
		return "", err
	}
	return r.text(v)
}

func queryPairs(query string) (pairs []Pair) {
	for param := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(param, "=")
		pairs = append(pairs, Pair{unquotePlus(name), unquotePlus(value)})
	}
	return pairs
}

// parseQuery is parse_qs and parse_qsl.
func parseQuery(c call) (starlark.Value, error) {
	var query string
	var keepsBlanks bool
	if err := c.unpack("qs", &query, "keep_blank_values?", &keepsBlanks); err != nil {
		return nil, err
	}
	if err := c.spend(1, tableSize+len(query)+strings.Count(query, "&")*2*entrySize); err != nil {
		return nil, err
	}
	var list []starlark.Value
	var names []string
	values := map[string][]string{}
	for _, pair := range queryPairs(query) {
		if pair.Value == "" && !keepsBlanks {
			continue
		}
		if values[pair.Name] == nil {
			names = append(names, pair.Name)
		}
		values[pair.Name] = append(values[pair.Name], pair.Value)
		list = append(list, starlark.Tuple{starlark.String(pair.Name), starlark.String(pair.Value)})
	}
	if c.name == "parse_qsl" {
		return starlark.NewList(list), nil
	}
	d := starlark.NewDict(len(names))
	for _, name := range names {
		set(d, name, stringList(values[name]))
	}
	return d, nil
}

func queryParameter(c call) (starlark.Value, error) {
	var url, name string
	var fallback starlark.Value = starlark.None
	if err := c.unpack("url", &url, "parameter", &name, "default?", &fallback); err != nil {
		return nil, err
	}
	for _, pair := range queryPairs(splitURL(url).query) {
		if pair.Name == name && pair.Value != "" {
			return c.made(starlark.String(pair.Value))
		}
	}
	return fallback, nil
}

// replaceParameter keeps the spelling and the order of the other parameters.
func replaceParameter(c call) (starlark.Value, error) {
	var url, name string
	var value starlark.Value
	if err := c.unpack("url", &url, "name", &name, "new_value", &value); err != nil {
		return nil, err
	}
	text, err := c.scalarText(value)
	if err != nil {
		return nil, err
	}
	l := splitURL(url)
	params := strings.FieldsFunc(l.query, func(r rune) bool { return r == '&' })
	isNamed := func(param string) bool { return queryPairs(param)[0].Name == name }
	at := slices.IndexFunc(params, isNamed)
	if at < 0 {
		at = len(params)
	}
	l.query = strings.Join(slices.Insert(slices.DeleteFunc(params, isNamed), at, quote(name, "", "+")+"="+quote(text, "", "+")), "&")
	return c.made(starlark.String(l.String()))
}
