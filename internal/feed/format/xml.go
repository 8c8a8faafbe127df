package format

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/skitter/skitter"
)

type xmlDocument struct {
	root, item string
	indent     string
	charset    charset
	names      map[string]string // field names as element names
}

func newXML(f skitter.Feed, cs charset) (*xmlDocument, error) {
	x := &xmlDocument{
		root:    cmp.Or(f.XML.Root, "items"),
		item:    cmp.Or(f.XML.Item, "item"),
		indent:  strings.Repeat(" ", max(f.Indent, 0)),
		charset: cs,
		names:   map[string]string{},
	}
	for _, name := range []string{x.root, x.item} {
		if x.elementName([]byte(name)) != name {
			return nil, fmt.Errorf("%q cannot name an XML element; use letters, then digits, - or _", name)
		}
	}
	return x, nil
}

func (x *xmlDocument) Header() []byte {
	return fmt.Appendf(nil, "<?xml version=\"1.0\" encoding=%q?>\n<%s>", x.charset.name, x.root)
}

func (x *xmlDocument) Footer() []byte { return []byte("\n</" + x.root + ">\n") }

func (*xmlDocument) escape(dst []byte, r rune) ([]byte, bool) {
	return fmt.Appendf(dst, "&#%d;", r), true
}

func (x *xmlDocument) AppendItem(dst []byte, item skitter.FeedItem, _ bool) ([]byte, error) {
	if x.indent == "" {
		dst = append(dst, '\n')
	}
	dst, _ = x.appendElement(dst, x.item, item.JSON, 1)
	return dst, nil
}

// appendElement writes the value that text begins with, and returns what follows it.
// Finding each value's end beforehand would read a deep item once for each level.
func (x *xmlDocument) appendElement(dst []byte, name string, text []byte, depth int) (out, rest []byte) {
	dst = append(append(append(x.newLine(dst, depth), '<'), name...), '>')
	open := len(dst)
	if isObject := bytes.HasPrefix(text, []byte("{")); isObject || bytes.HasPrefix(text, []byte("[")) {
		for rest = text[1:]; len(rest) > 0 && rest[0] != '}' && rest[0] != ']'; rest = bytes.TrimPrefix(rest, []byte(",")) {
			inner := "value"
			if isObject {
				colon := skipValue(rest, 0)
				inner, rest = x.elementName(Text(rest[:colon])), rest[min(colon+1, len(rest)):]
			}
			dst, rest = x.appendElement(dst, inner, rest, depth+1)
		}
		rest = rest[min(1, len(rest)):]
		if len(dst) > open && depth < maxIndented {
			dst = x.newLine(dst, depth)
		}
	} else {
		end := skipValue(text, 0)
		dst, rest = AppendXMLText(dst, Text(text[:end])), text[end:]
	}
	return append(append(append(dst, "</"...), name...), '>'), rest
}

func (x *xmlDocument) newLine(dst []byte, depth int) []byte {
	if x.indent == "" || depth > maxIndented {
		return dst
	}
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, x.indent...)
	}
	return dst
}

// appendCode writes a character that XML forbids as _xHHHH_, like SQL/XML and
// spreadsheets.
func appendCode(dst []byte, r rune) []byte { return fmt.Appendf(dst, "_x%04X_", r) }

// AppendXMLText appends text as the content of an element.
func AppendXMLText(dst, text []byte) []byte {
	for _, r := range string(text) {
		switch {
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '\r':
			dst = append(dst, "&#13;"...)
		case r < ' ' && r != '\n' && r != '\t', r == 0xFFFE, r == 0xFFFF:
			dst = appendCode(dst, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func (x *xmlDocument) elementName(field []byte) string {
	if name, ok := x.names[string(field)]; ok {
		return name
	}
	var name []byte
	for i, r := range string(field) {
		if x.charset.has(r) && inName(r, i == 0) {
			name = utf8.AppendRune(name, r)
		} else {
			name = appendCode(name, r)
		}
	}
	if len(x.names) >= MaxColumns {
		clear(x.names) // the names are data, and may be endless
	}
	element := cmp.Or(string(name), "_")
	x.names[string(field)] = element
	return element
}

// inName asks encoding/xml, whose narrow classes of name characters every
// parser accepts.
func inName(r rune, first bool) bool {
	if r < utf8.RuneSelf {
		letter := r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z'
		return letter || !first && (r == '-' || r == '.' || '0' <= r && r <= '9')
	}
	name := string(r)
	if !first {
		name = "a" + name
	}
	_, err := xml.NewDecoder(strings.NewReader("<" + name + "/>")).Token()
	return err == nil
}

func (x *xmlDocument) adopt(text io.Reader, _ *Position, _ *ending) (int64, error) {
	d := xml.NewDecoder(text)
	declared := "utf-8"
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		declared = label
		return r, nil // already decoded
	}
	root, err := nextElement(d)
	if err != nil {
		return 0, fmt.Errorf("it is not XML: %w", err)
	}
	if cs, err := findCharset(declared); err != nil || cs.name != x.charset.name {
		return 0, fmt.Errorf("it is in %s, but the feed's encoding is %s", declared, x.charset.name)
	}
	if root.Name.Local != x.root {
		return 0, fmt.Errorf("its root is <%s>, but the feed's root_element is %s", root.Name.Local, x.root)
	}
	footer, err := skipContent(d)
	if err != nil {
		return 0, err
	}
	if footer == d.InputOffset() {
		return 0, fmt.Errorf("it has no </%s>", x.root)
	}
	if _, err := nextElement(d); !errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("something follows </%s>", x.root)
	}
	return footer, nil
}

// nextElement skips white space, comments and declarations.
func nextElement(d *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := d.Token()
		if err != nil {
			return xml.StartElement{}, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			return token, nil
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				return xml.StartElement{}, errors.New("text outside any element")
			}
		}
	}
}

// skipContent reads to the end of an element, and returns where its content
// ends, white space aside.
func skipContent(d *xml.Decoder) (end int64, err error) {
	for end = d.InputOffset(); ; {
		token, err := d.Token()
		if err != nil {
			return 0, err
		}
		switch token := token.(type) {
		case xml.EndElement:
			return end, nil
		case xml.StartElement:
			if err := d.Skip(); err != nil {
				return 0, err
			}
		case xml.CharData:
			if len(bytes.TrimSpace(token)) == 0 {
				continue
			}
		}
		end = d.InputOffset()
	}
}
