package jslit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// joinedString reads a string, and any that are added to it with +.
func (r *reader) joinedString() (string, error) {
	first, err := r.quoted()
	if err != nil {
		return "", err
	}
	parts := []string{first}
	for {
		end := r.at
		if r.take("+") {
			r.skipBlank()
			if c := r.peek(); c == '"' || c == '\'' {
				part, err := r.quoted()
				if err != nil {
					return "", err
				}
				parts = append(parts, part)
				continue
			}
		}
		r.at = end
		return strings.Join(parts, ""), nil
	}
}

// quoted reads a string, which may hold raw line breaks. A template with ${ is code.
func (r *reader) quoted() (string, error) {
	start, quote := r.at, r.peek()
	var text []byte // what came before from, once there has been an escape
	r.at++
	for from := r.at; r.at < len(r.src); {
		switch c := r.src[r.at]; {
		case c == quote:
			last := r.src[from:r.at]
			r.at++
			if text == nil {
				return last, nil
			}
			return string(append(text, last...)), nil
		case c == '\\' && r.at+1 < len(r.src):
			text = r.appendEscape(append(text, r.src[from:r.at]...))
			from = r.at
		case quote == '`' && strings.HasPrefix(r.rest(), "${"):
			r.at = start
			return "", errCode
		default:
			r.at++
		}
	}
	return "", r.unexpected()
}

func (r *reader) appendEscape(text []byte) []byte {
	if c, ok := r.codePoint(); ok {
		if end := r.at; utf16.IsSurrogate(c) {
			low, _ := r.codePoint()
			c = utf16.DecodeRune(c, low)
			if c == utf8.RuneError {
				r.at = end
			}
		}
		return utf8.AppendRune(text, c)
	}
	c := r.src[r.at+1]
	r.at += 2
	switch i := strings.IndexByte("bfnrtv0", c); {
	case i >= 0:
		return append(text, "\b\f\n\r\t\v\x00"[i])
	case c == '\r' && r.peek() == '\n': // the string goes on in the next line
		r.at++
		return text
	case c == '\r' || c == '\n':
		return text
	}
	return append(text, c)
}

// codePoint takes \xHH, \uHHHH or \u{H}.
func (r *reader) codePoint() (rune, bool) {
	var digits string
	var size int
	switch rest := r.rest(); {
	case strings.HasPrefix(rest, `\u{`):
		size = strings.IndexByte(rest[:min(len(rest), 12)], '}') + 1
		digits = rest[3:max(size-1, 3)]
	case strings.HasPrefix(rest, `\u`) && len(rest) >= 6:
		digits, size = rest[2:6], 6
	case strings.HasPrefix(rest, `\x`) && len(rest) >= 4:
		digits, size = rest[2:4], 4
	default:
		return 0, false
	}
	c, err := strconv.ParseUint(digits, 16, 21)
	if err != nil {
		return 0, false
	}
	r.at += size
	return rune(c), true
}

func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

// number reads a number in any of JavaScript's notations, and keeps its digits.
func (r *reader) number() error {
	start, sign := r.at, ""
	if r.take("-") {
		sign = "-"
	} else {
		r.take("+")
	}
	r.skipBlank()
	from := r.at
	for {
		word := r.word()
		isExponent := strings.HasSuffix(word, "e") || strings.HasSuffix(word, "E")
		if c := r.peek(); c != '.' && (!isExponent || c != '-' && c != '+') {
			break
		}
		r.at++
	}
	switch written := r.src[from:r.at]; {
	case written == "Infinity":
		r.out = append(r.out, "null"...)
	case len(written) > 1 && written[0] == '0' && allDigits(written) && !r.script:
		// In what is meant as JSON, this is a postcode or a barcode and not octal.
		r.out = appendString(r.out, sign+written)
	default:
		digits, ok := decimal(strings.TrimSuffix(strings.ReplaceAll(written, "_", ""), "n"))
		if !ok {
			r.at = start
			return errCode
		}
		r.out = append(append(r.out, sign...), digits...)
	}
	return nil
}

// decimal rewrites an unsigned number as JSON has it.
func decimal(written string) (string, bool) {
	if len(written) > 1 && written[0] == '0' {
		if n, err := strconv.ParseUint(written, 0, 64); err == nil {
			return strconv.FormatUint(n, 10), true
		}
	}
	exponent := ""
	if i := strings.IndexAny(written, "eE"); i >= 0 {
		written, exponent = written[:i], written[i:]
		power := strings.TrimLeft(exponent[1:], "+-")
		if power == "" || len(exponent)-len(power) > 2 || !allDigits(power) {
			return "", false
		}
	}
	whole, fraction, _ := strings.Cut(written, ".")
	if whole+fraction == "" || !allDigits(whole+fraction) {
		return "", false
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return cmp.Or(strings.TrimLeft(whole, "0"), "0") + fraction + exponent, true
}

func allDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
