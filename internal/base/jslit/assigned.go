package jslit

import (
	"errors"
	"strings"
)

// Assigned returns, as JSON, each literal that script assigns to name, in order.
// The name may have dots, and "window." before it makes no difference. Comments
// and strings are not searched. A literal that cannot be read ends the search
// with an error.
func Assigned(script, name string) (values []string, err error) {
	name = withoutGlobal(name)
	if !strings.Contains(script, name[strings.LastIndexByte(name, '.')+1:]) {
		return nil, nil
	}
	r := reader{src: script, script: true}
	afterOperand, afterDot := false, false
	for r.skipBlank(); r.at < len(r.src); r.skipBlank() {
		c := r.peek()
		path := r.path()
		if path == "" {
			afterOperand, afterDot = r.skipToken(afterOperand), c == '.'
			continue
		}
		if !afterDot && withoutGlobal(path) == name && r.takeEquals() {
			value, err := r.assigned(name)
			if err == nil {
				values = append(values, value)
			} else if !errors.Is(err, errCode) {
				return values, err
			}
		}
		afterOperand, afterDot = !isOperatorWord(path), false
	}
	return values, nil
}

func withoutGlobal(path string) string {
	switch first, rest, dotted := strings.Cut(path, "."); first {
	case "window", "self", "globalThis", "this":
		if dotted {
			return rest
		}
	}
	return path
}

// path takes a name such as a.b["c"], and returns it with dots only.
func (r *reader) path() string {
	first := r.word()
	if first == "" || r.peek() != '.' && r.peek() != '[' {
		return first
	}
	parts := []string{first}
	for {
		end := r.at
		switch rest := r.rest(); {
		case strings.HasPrefix(rest, "."):
			r.at++
			parts = append(parts, r.word())
			continue
		case strings.HasPrefix(rest, `["`), strings.HasPrefix(rest, `['`):
			r.at += 2
			r.skipQuoted(rest[1])
			if r.peek() == ']' {
				parts = append(parts, r.src[end+2:r.at-1])
				r.at++
				continue
			}
		}
		r.at = end
		return strings.Join(parts, ".")
	}
}

// assigned reads what follows "name =".
func (r *reader) assigned(name string) (string, error) {
	r.out = r.out[:0]
	for skipped := true; skipped; {
		skipped = r.take("(") || r.take("Object.freeze(") || r.skipName(name)
	}
	if err := r.literal(); err != nil {
		return "", err
	}
	r.skipBlank()
	if c := r.peek(); c != '|' && strings.IndexByte(operators, c) >= 0 {
		return "", errCode // as in [1, 2].map(f)
	}
	return string(r.out), nil
}

// skipName skips the "y =" of "x = y = 1", and the "x ||" of "x = x || 1".
func (r *reader) skipName(name string) bool {
	start := r.at
	path := r.path()
	if withoutGlobal(path) == name && r.take("||") || path != "" && r.takeEquals() {
		return true
	}
	r.at = start
	return false
}

// takeEquals takes the = of an assignment, but not that of == or =>.
func (r *reader) takeEquals() bool { return r.take("=") && r.peek() != '=' && r.peek() != '>' }
