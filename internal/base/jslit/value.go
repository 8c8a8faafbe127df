package jslit

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
)

const parseCall = "JSON.parse("

// errCode says that what comes next is no literal. Nothing has been taken.
var errCode = errors.New("not a literal")

// member reads a value inside an object or array. Code becomes null.
func (r *reader) member() error {
	r.skipBlank()
	mark, start := len(r.out), r.at
	err := r.literal()
	if err != nil && !errors.Is(err, errCode) {
		return err
	}
	isLiteral := err == nil
	r.skipBlank()
	switch {
	case isLiteral && strings.IndexByte(operators, r.peek()) < 0:
		return nil
	case r.objects == 0 && !r.script: // a line such as "[error]" is not data
		return r.unexpected()
	}
	if err := r.skipCode(isLiteral); err != nil {
		return err
	}
	if r.at == start {
		return r.unexpected()
	}
	r.out = append(r.out[:mark], "null"...)
	return nil
}

// operators are the first bytes of what makes a literal part of a larger expression.
const operators = "+-*/%.?|&=!<>"

// literal reads one value, or returns errCode.
func (r *reader) literal() error {
	start := r.at
	switch c := r.peek(); {
	case c == '{' || c == '[':
		return r.container()
	case isQuote(c):
		text, err := r.joinedString()
		if err == nil {
			r.out = appendString(r.out, text)
		}
		return err
	case c == '-' || c == '+' || c == '.' || isDigit(c):
		return r.number()
	case r.take(parseCall):
		err := r.parsed()
		if errors.Is(err, errCode) {
			r.at = start
		}
		return err
	case r.take("!0"): // minifiers write these three
		r.out = append(r.out, "true"...)
	case r.take("!1"):
		r.out = append(r.out, "false"...)
	case r.take("void 0"):
		r.out = append(r.out, "null"...)
	default:
		switch word := r.word(); word {
		case "true", "false", "True", "False": // the capitals are Python's, printed by a template
			r.out = append(r.out, strings.ToLower(word)...)
		case "null", "undefined", "NaN", "Infinity", "None":
			r.out = append(r.out, "null"...)
		default:
			r.at = start
			return errCode
		}
	}
	return nil
}

func (r *reader) container() error {
	if r.depth == MaxDepth {
		return r.fail("it is nested over 10,000 deep")
	}
	opening := r.peek()
	closing, entry := "]", r.element
	if opening == '{' {
		closing, entry = "}", r.property
		r.objects++
	}
	r.at++
	r.depth++
	r.out = append(r.out, opening)
	for first := true; !r.take(closing); first = false {
		if !first {
			r.out = append(r.out, ',')
		}
		if err := entry(); err != nil {
			return err
		}
		if !r.take(",") && r.peek() != closing[0] {
			return r.unexpected()
		}
	}
	r.out = append(r.out, closing...)
	r.depth--
	if opening == '{' {
		r.objects--
	}
	return nil
}

func (r *reader) element() error {
	if r.peek() == ',' { // a hole, as in [1,,2]
		r.out = append(r.out, "null"...)
		return nil
	}
	return r.member()
}

func (r *reader) property() (err error) {
	quoted := isQuote(r.peek())
	key := r.word()
	if quoted {
		key, err = r.quoted()
	}
	switch {
	case errors.Is(err, errCode), key == "" && !quoted && err == nil:
		return r.unexpected()
	case err != nil:
		return err
	}
	r.out = append(appendString(r.out, key), ':')
	switch {
	case r.take(":"):
		return r.member()
	case quoted || isDigit(key[0]) || !r.script && r.peek() != '(':
		return r.unexpected()
	}
	r.out = append(r.out, "null"...) // a method, or a variable's name alone
	return r.skipCode(false)
}

// parsed reads what follows "JSON.parse(".
func (r *reader) parsed() error {
	encoded := r.take("decodeURIComponent(")
	r.skipBlank()
	if !isQuote(r.peek()) {
		return errCode
	}
	text, err := r.joinedString()
	if err != nil {
		return err
	}
	if encoded {
		text, err = url.PathUnescape(text)
	}
	if err != nil || encoded && !r.take(")") || !r.take(")") {
		return errCode
	}
	// Real JSON cannot call JSON.parse again, which keeps the time linear.
	if !json.Valid([]byte(text)) {
		return r.fail("the text given to JSON.parse is not JSON")
	}
	r.out = append(r.out, text...)
	return nil
}
