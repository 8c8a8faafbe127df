package charset

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
)

// prescanLength is how far browsers look for a meta element, in the head or not.
const prescanLength = 1024

// Declared returns the encoding of a response, nil for UTF-8, and its standard
// name. The first of these that names a known encoding decides: a byte order
// mark, the Content-Type header, a meta element in the head of an HTML page,
// the XML declaration. If there is none, the encoding is nil and the name is empty.
func Declared(body []byte, contentType string) (enc encoding.Encoding, name string) {
	name = fromBOM(asString(body))
	if name == "" {
		name = known(parameter(contentType, "charset"))
	}
	if name == "" {
		name = fromMarkup(body, contentType)
	}
	if name == "" {
		return nil, ""
	}
	enc, name, _ = Lookup(name)
	return enc, name
}

func fromBOM(body string) string {
	switch {
	case strings.HasPrefix(body, bom):
		return utf8Name
	case strings.HasPrefix(body, "\xFF\xFE"):
		return "utf-16le"
	case strings.HasPrefix(body, "\xFE\xFF"):
		return "utf-16be"
	}
	return ""
}

func fromMarkup(body []byte, contentType string) string {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	start := strings.TrimSpace(asString(body[:min(len(body), prescanLength)]))
	name := ""
	switch {
	case strings.Contains(mediaType, "xml"):
		name = fromXMLDeclaration(start)
		if name == "" && strings.Contains(mediaType, "xhtml") {
			name = fromMeta(body)
		}
	case strings.Contains(mediaType, "html") || strings.HasPrefix(start, "<"):
		name = fromMeta(body)
		if name == "" {
			name = fromXMLDeclaration(start)
		}
	}
	switch name {
	case "utf-16le", "utf-16be": // untrue, since the declaration was legible as ASCII
		return utf8Name
	case "x-user-defined":
		return "windows-1252"
	}
	return name
}

func fromXMLDeclaration(start string) string {
	if !strings.HasPrefix(start, "<?xml") {
		return ""
	}
	declaration, _, _ := strings.Cut(start, ">")
	return known(parameter(declaration, "encoding"))
}

func fromMeta(body []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(body))
	inHead := true
	for offset := 0; inHead || offset < prescanLength; offset += len(tokens.Raw()) {
		switch tokens.Next() {
		case html.ErrorToken:
			return ""
		case html.StartTagToken, html.SelfClosingTagToken:
			switch tag, _ := tokens.TagName(); string(tag) {
			case "body", "frameset":
				inHead = false
			case "meta":
				if name := known(metaLabel(tokens)); name != "" {
					return name
				}
			}
		}
	}
	return ""
}

func metaLabel(tokens *html.Tokenizer) string {
	var content []byte
	isContentType := false
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		switch string(key) {
		case "charset":
			return string(value)
		case "content":
			content = value
		case "http-equiv":
			isContentType = bytes.EqualFold(value, []byte("content-type"))
		}
	}
	if !isContentType {
		return ""
	}
	return parameter(string(content), "charset")
}

// parameter returns the value after "key=" in s. Unlike mime.ParseMediaType,
// and like browsers, it does not mind what else in s is broken.
func parameter(s, key string) string {
	for {
		before, after, ok := strings.Cut(s, "=")
		if !ok {
			return ""
		}
		before = strings.TrimSpace(before)
		if strings.EqualFold(before[max(0, len(before)-len(key)):], key) {
			value := strings.TrimLeft(after, " \t\r\n\"'")
			if end := strings.IndexAny(value, " \t\r\n\"';,"); end >= 0 {
				return value[:end]
			}
			return value
		}
		s = after
	}
}

// known returns the standard name for label, or "" if browsers do not know it.
func known(label string) string {
	if label == "" {
		return ""
	}
	_, name, _ := Lookup(label)
	return name
}
