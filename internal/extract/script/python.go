package script

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxMistakes ends the reading of a text that is not Starlark at all.
const maxMistakes = 20

// A translator reads Python's tokens. It respells those that Starlark has in another
// form, and says what to write for the rest. All else is left to the parser.
type translator struct {
	Source
	edits    []edit
	mistakes []Mistake
	brackets []bracket
	// afterValue says that the last token ended an operand, and afterDot that it was a dot.
	afterValue, afterDot bool
	dot                  int
	explained            int // the end of the line that had the last unknown keyword
	// adjacent describes the string literals that have just been read in a row.
	adjacent struct{ count, start, end int }
}

// A bracket is one that is open, with what has been seen directly inside it.
type bracket struct {
	at               int
	hasFor, hasColon bool
}

func translate(src Source, isExpr bool) (*translation, []Mistake) {
	t := translator{Source: src}
	if isExpr {
		// In brackets, an expression may be indented and have several lines.
		t.replace(0, 0, "(")
	}
	for at := 0; at < len(t.Text) && len(t.mistakes) < maxMistakes; {
		at = t.token(at, isExpr)
	}
	t.endStrings()
	if len(t.brackets) > 0 && t.mistakes == nil {
		open := t.brackets[len(t.brackets)-1].at
		t.refuse(open, "this "+t.Text[open:open+1]+" is never closed")
	}
	if t.mistakes != nil {
		return nil, t.mistakes
	}
	if isExpr {
		t.replace(len(t.Text), len(t.Text), "\n)")
	}
	return applyEdits(src, t.edits), nil
}

func (t *translator) replace(start, end int, text string) {
	t.edits = append(t.edits, edit{start, end, text})
}

func (t *translator) refuse(at int, message string) {
	t.mistakes = append(t.mistakes, Mistake{t.Place(at), message})
}

// token reads what begins at the offset, and returns its end.
func (t *translator) token(at int, isExpr bool) int {
	rest := t.Text[at:]
	switch c := rest[0]; {
	case c == '#':
		return at + len(firstLine(rest))
	case strings.HasPrefix(rest, "\\\n"):
		return at + 2
	case c == ' ', c == '\t', c == '\n' && (isExpr || len(t.brackets) > 0):
		return at + 1
	}
	word := leadingWord(rest)
	after := rest[len(word):]
	if after != "" && (after[0] == '"' || after[0] == '\'') && len(word) <= 2 && strings.Trim(word, "rRbBuUfF") == "" {
		return t.literal(at, strings.ToLower(word))
	}
	t.endStrings()
	if word == "" {
		return t.punctuation(at)
	}
	return t.word(at, word)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func leadingWord(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }))]
}

// keywords are those that Starlark has, and is.
const keywords = " and or not if elif else for in is def lambda return while break continue pass as "

func (t *translator) word(at int, word string) int {
	end, afterDot := at+len(word), t.afterDot
	instead := insteadOfKeyword(word)
	isKeyword := instead != "" || strings.Contains(keywords, " "+word+" ")
	t.afterValue, t.afterDot = !isKeyword || afterDot, false
	switch {
	case '0' <= word[0] && word[0] <= '9' && strings.Contains(word, "_"):
		t.replace(at, end, strings.ReplaceAll(word, "_", ""))
	case !isKeyword:
	case afterDot: // a key such as data.from
		t.replace(t.dot, end, `.get("`+word+`")`)
	case word == "is":
		rest := strings.TrimLeft(t.Text[end:], " ")
		if leadingWord(rest) != "not" {
			t.replace(at, end, "==")
			break
		}
		end = len(t.Text) - len(rest) + len("not")
		t.replace(at, end, "!=")
	case word == "for" && len(t.brackets) > 0:
		t.brackets[len(t.brackets)-1].hasFor = true
	case instead != "" && at >= t.explained:
		t.refuse(at, instead)
		// "from x import y" and "yield from" get one message.
		t.explained = at + len(firstLine(t.Text[at:]))
	}
	return end
}

// insteadOfKeyword says what to write for a keyword that Starlark lacks.
func insteadOfKeyword(word string) string {
	switch word {
	case "import", "from", "load":
		return "Starlark has no import here; remove this line, since the modules json, re, time, math, url, html and base64 are always there"
	case "yield":
		return "Starlark has no yield; write page.emit(item) for an item and page.follow(url, to=KIND) for a request, or return a list"
	case "try", "except", "finally":
		return "Starlark has no try; test the value with if first, or write attempt(int, text, default=None), which gives the default if the call fails"
	case "class":
		return "Starlark has no class; write each callback as def NAME(page), name it in a page's call, and use a dict for an item"
	case "raise":
		return `Starlark has no raise; write fail("why")`
	case "assert":
		return `Starlark has no assert; write if not CONDITION: fail("why")`
	case "del":
		return "Starlark has no del; write d.pop(key)"
	case "global", "nonlocal":
		return "Starlark has no " + word + "; return the value, or keep it in page.state for later pages"
	case "with":
		return "Starlark has no with, and a script can open no file; read inputs with for_each"
	case "async", "await":
		return "Starlark has no " + word + "; send the request with page.follow(url, to=KIND, data={...}) and go on in that page"
	}
	return ""
}

func (t *translator) punctuation(at int) int {
	rest, afterValue := t.Text[at:], t.afterValue
	r, size := utf8.DecodeRuneInString(rest)
	t.afterValue, t.afterDot, t.dot = false, r == '.', at
	inner := &bracket{at: -1}
	if len(t.brackets) > 0 {
		inner = &t.brackets[len(t.brackets)-1]
	}
	switch {
	case strings.HasPrefix(rest, "**") && afterValue:
		t.refuse(at, "Starlark has no **; write pow(x, y)")
	case strings.HasPrefix(rest, "**") && inner.at >= 0 && t.Text[inner.at] == '{':
		t.refuse(at, "Starlark has no ** in a dict; write a | b to merge two")
	case strings.HasPrefix(rest, ":="):
		t.refuse(at, "Starlark has no :=; assign on a line of its own")
	case strings.HasPrefix(rest, "->"):
		t.refuse(at, "Starlark has no type annotations; remove them")
	case strings.HasPrefix(rest, "${"):
		t.refuse(at, "${...} is not filled in here; write args.NAME, item.NAME or data.NAME")
	case strings.ContainsRune("“”„‘’\u00a0\u200b", r):
		t.refuse(at, "this is a typographic quote or space, as comes from copying a web page; type it again")
	case r == ':':
		inner.hasColon = true
	case r == '(', r == '[', r == '{':
		t.brackets = append(t.brackets, bracket{at: at})
	case r == ')', r == ']', r == '}':
		t.afterValue = true
		t.close(*inner, at)
	}
	return at + size
}

// close makes a generator a list, and a set's literal a call.
func (t *translator) close(b bracket, at int) {
	if b.at < 0 {
		t.refuse(at, "this "+t.Text[at:at+1]+" closes nothing")
		return
	}
	t.brackets = t.brackets[:len(t.brackets)-1]
	switch pair := t.Text[b.at:b.at+1] + t.Text[at:at+1]; {
	case pair == "()" && b.hasFor:
		t.replace(b.at, b.at+1, "([")
		t.replace(at, at+1, "])")
	case pair == "{}" && !b.hasColon && !isBlank(t.Text[b.at+1:at]):
		t.replace(b.at, b.at+1, "(set([")
		t.replace(at, at+1, "]))")
	}
}

// isBlank reports whether code has only spaces and comments.
func isBlank(code string) bool {
	for line := range strings.Lines(code) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// literal reads a string. Bytes are strings here, so the prefix b is dropped like u.
func (t *translator) literal(at int, prefix string) int {
	if strings.Contains(prefix, "f") {
		t.refuse(at, `Starlark has no f-strings; for f"/p/{n}" write "/p/{}".format(n) or "/p/%s" % n`)
	}
	t.adjacent.count++
	if t.adjacent.count == 1 {
		t.adjacent.start = at
	} else {
		t.replace(at, at, "+")
	}
	isRaw, end := strings.Contains(prefix, "r"), at+len(prefix)
	if prefix != "" {
		t.replace(at, end, strings.Trim(prefix, "buf"))
	}
	quote := t.Text[end : end+1]
	if strings.HasPrefix(t.Text[end:], strings.Repeat(quote, 3)) {
		quote = strings.Repeat(quote, 3)
	}
	for end += len(quote); !strings.HasPrefix(t.Text[end:], quote); end++ {
		if end >= len(t.Text) || t.Text[end] == '\n' && len(quote) == 1 {
			t.refuse(at, "this string is never closed")
			t.adjacent.count = 0
			return end
		}
		if t.Text[end] == '\\' && end+1 < len(t.Text) {
			if !isRaw {
				t.escape(end)
			}
			end++
		}
	}
	t.adjacent.end, t.afterValue, t.afterDot = end+len(quote), true, false
	return t.adjacent.end
}

// escape respells what Python reads otherwise: "\xa0" is a character, and "\d" keeps its backslash.
func (t *translator) escape(at int) {
	switch c := t.Text[at+1]; {
	case c == 'x':
		t.replace(at, at+2, `\u00`)
	case !beginsWithOneOf(t.Text[at+1:], "\n\\'\"abfnrtv01234567uU"):
		t.replace(at, at, `\`)
	}
}

// endStrings puts brackets around literals that Python joins because they are adjacent.
func (t *translator) endStrings() {
	if a := t.adjacent; a.count > 1 {
		t.replace(a.start, a.start, "(")
		t.replace(a.end, a.end, ")")
	}
	t.adjacent.count = 0
}
