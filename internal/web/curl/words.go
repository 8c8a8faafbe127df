package curl

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	// program matches up to the first argument, past a copied prompt.
	program = regexp.MustCompile(`(?i)^[\s\x{FEFF}]*(?:[$>%] +)?(?:\S*[/\\])?curl(?:\.exe)?(?:\s|$)`)
	// cmdSyntax finds cmd's ^" or ^ continuation where bash would not have it in quotes.
	cmdSyntax = regexp.MustCompile(`^(?:"[^"]*"|[^'"])*?(?:(?:^|\s)\^"|\^ *\r?\n)|^[^']*\s\^ *\r?\n`)
)

// split returns the arguments that a shell would give curl.
func split(command string) ([]string, error) {
	start := program.FindString(command)
	if start == "" {
		return nil, errors.New(`it must start with "curl"; in the browser's network panel, choose Copy as cURL`)
	}
	arguments := command[len(start):]
	if cmdSyntax.MatchString(arguments) {
		return splitCmd(arguments)
	}
	return splitBash(arguments, 1+strings.Count(start, "\n"))
}

// words gathers arguments. A word can be begun yet empty, as after a pair of quotes.
type words struct {
	done    []string
	current []byte
	begun   bool
}

func (w *words) add(text string) { w.current, w.begun = append(w.current, text...), true }

func (w *words) end() {
	if w.begun {
		w.done = append(w.done, string(w.current))
	}
	w.current, w.begun = w.current[:0], false
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isAlphanumeric(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
}

// cutLineEnd skips a line break, and the blanks that an editor left before it.
func cutLineEnd(s string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(strings.TrimLeft(s, " \t\r"), "\n"); ok {
		return rest, true
	}
	return s, false
}

func errUnclosed(quote string) error {
	return fmt.Errorf("a %s quote is never closed; copy the whole command", quote)
}

// splitCmd undoes two layers: cmd's carets, then the quotes and backslashes of
// a Windows command line. Browsers double every backslash, not only those
// before a quote, so every pair is halved.
func splitCmd(s string) ([]string, error) {
	var w words
	quoted := false
	for s = removeCarets(s); s != ""; s = s[1:] {
		switch {
		case strings.HasPrefix(s, `\\`), strings.HasPrefix(s, `\"`), quoted && strings.HasPrefix(s, `""`):
			s = s[1:]
			w.add(s[:1])
		case s[0] == '"':
			quoted = !quoted
			w.add("")
		case isSpace(s[0]) && !quoted:
			w.end()
		default:
			w.add(s[:1])
		}
	}
	if quoted {
		return nil, errUnclosed(`"`)
	}
	w.end()
	return w.done, nil
}

func removeCarets(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	// Browsers write CRLF and LF alike. A multipart body must get its CR back.
	isMultipart := strings.Contains(s, "multipart/form-data")
	var plain strings.Builder
	quoted := false
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '"':
			quoted = !quoted
		case s[i] != '^' || i+1 == len(s):
		case quoted && isAlphanumeric(s[i+1]) && s[i-1] != '%':
			// To cmd a caret within bare quotes is literal, but some browsers
			// escape punctuation there too, and follow each % with one.
		case s[i+1] == '\n' && !strings.HasPrefix(s[i+2:], "\n"):
			i++ // a continuation
			continue
		case s[i+1] == '\n':
			i += 2 // a line break within a value
			if isMultipart {
				plain.WriteByte('\r')
			}
		default:
			i++
		}
		plain.WriteByte(s[i])
	}
	return plain.String()
}
