package script

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// The flags of Python's re.
const (
	ignoreCase = 2
	multiline  = 8
	dotAll     = 16
	unicodeSet = 32 // the default
	verbose    = 64
	asciiOnly  = 256
)

const (
	maxPatternSize = 64 << 10
	// maxCachedPatterns bounds the total size of those that are kept compiled.
	maxCachedPatterns = 256 << 10
)

// A pattern is one of Python's, run by package regexp, and so in linear time.
type pattern struct {
	opaque
	source string
	// anywhere, atStart and whole are for search, match and fullmatch.
	anywhere       *regexp.Regexp
	atStart, whole func() *regexp.Regexp
	// hasEnd says that it has a $, which in Python also matches before a final line break.
	hasEnd bool
}

func (p *pattern) String() string { return fmt.Sprintf("re.compile(%q)", p.source) }

func (p *pattern) Type() string { return "pattern" }

type patternKey struct {
	source string
	flags  int
}

var patternCache struct {
	sync.RWMutex
	compiled map[patternKey]*pattern
	size     int
}

func compilePattern(source string, flags int) (*pattern, error) {
	key := patternKey{source, flags}
	patternCache.RLock()
	p := patternCache.compiled[key]
	patternCache.RUnlock()
	if p != nil {
		return p, nil
	}
	p, err := newPattern(source, flags)
	if err != nil {
		return nil, fmt.Errorf("the pattern %.80q: %w", source, err)
	}
	patternCache.Lock()
	defer patternCache.Unlock()
	// An entry counts for more than its text, since \w alone compiles to kilobytes.
	patternCache.size += len(source) + 256
	if patternCache.compiled == nil || patternCache.size > maxCachedPatterns {
		patternCache.compiled, patternCache.size = map[patternKey]*pattern{}, 0
	}
	patternCache.compiled[patternKey{strings.Clone(source), flags}] = p
	return p, nil
}

func newPattern(source string, flags int) (*pattern, error) {
	if len(source) > maxPatternSize {
		return nil, errors.New("it may have up to 64 KiB")
	}
	p := &pattern{source: strings.Clone(source)}
	translated, err := p.translate(flags)
	if err != nil {
		return nil, err
	}
	if p.anywhere, err = regexp.Compile(translated); err != nil {
		if bad, ok := errors.AsType[*syntax.Error](err); ok { // its text is the translation
			return nil, errors.New(string(bad.Code))
		}
		return nil, err
	}
	anchored := func(end string) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp {
			re, _ := regexp.Compile(`\A(?:` + translated + `)` + end) // nil only at regexp's limit of depth
			return re
		})
	}
	p.atStart, p.whole = anchored(""), anchored(`\z`)
	return p, nil
}

// translate respells the pattern for package regexp.
func (p *pattern) translate(flags int) (string, error) {
	var out strings.Builder
	rest := p.source
	if after, ok := strings.CutPrefix(rest, "(?"); ok {
		if tail := strings.TrimLeft(after, "imsxau"); strings.HasPrefix(tail, ")") {
			for _, letter := range after[:len(after)-len(tail)] {
				flags |= map[rune]int{'i': ignoreCase, 'm': multiline, 's': dotAll, 'x': verbose, 'a': asciiOnly}[letter]
			}
			rest = tail[1:]
		}
	}
	for flag, letter := range map[int]string{ignoreCase: "i", multiline: "m", dotAll: "s"} {
		if flags&flag != 0 {
			out.WriteString("(?" + letter + ")")
		}
	}
	for inClass := false; rest != ""; {
		text, size := rest[:1], 1
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			var err error
			if text, size, err = translateEscape(rest, inClass, flags&asciiOnly != 0); err != nil {
				return "", err
			}
		case inClass && text == "[":
			text = `\[`
		case inClass:
			inClass = text != "]"
		case text == "[":
			after := strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]")
			size, inClass = len(rest)-len(after), true
			text = rest[:size]
		case text == "$":
			p.hasEnd = flags&multiline == 0
		case strings.HasPrefix(rest, "{,"):
			text = "{0"
		case strings.HasPrefix(rest, "(?="), strings.HasPrefix(rest, "(?!"), strings.HasPrefix(rest, "(?<="), strings.HasPrefix(rest, "(?<!"):
			return "", errors.New(`there is no lookahead or lookbehind; match that text too, and take a group: for (?<=id=)\d+ write id=(\d+)`)
		case flags&verbose != 0 && text == "#":
			text, size = "", len(firstLine(rest))
		case flags&verbose != 0 && strings.TrimSpace(text) == "":
			text = ""
		}
		out.WriteString(text)
		rest = rest[size:]
	}
	return out.String(), nil
}

// translateEscape respells the escape that text begins with. Python's \d, \s and \w are
// Unicode's, so that \s finds a no-break space, and \w an é.
func translateEscape(text string, inClass, ascii bool) (_ string, size int, _ error) {
	letter := text[1]
	var members string
	switch letter | 0x20 {
	case 'd':
		members = `\p{Nd}`
	case 's':
		members = `\t-\r\x1c-\x1f\x85\pZ`
	case 'w':
		members = `\pL\pN_`
	}
	switch {
	case members != "" && !ascii && letter >= 'a' && inClass:
		return members, 2, nil
	case members != "" && !ascii && letter >= 'a':
		return "[" + members + "]", 2, nil
	case members != "" && !ascii && inClass:
		return complement(members), 2, nil
	case members != "" && !ascii:
		return "[^" + members + "]", 2, nil
	case letter == 'Z':
		return `\z`, 2, nil
	case letter == 'u' && len(text) >= 6:
		return `\x{` + text[2:6] + `}`, 6, nil
	case letter == 'U' && len(text) >= 10:
		return `\x{` + text[2:10] + `}`, 10, nil
	case '1' <= letter && letter <= '9' && !inClass:
		return "", 0, errors.New("there are no backreferences; capture both parts and compare them")
	case letter >= 0x80: // such as \€
		return "", 1, nil
	}
	return text[:2], 2, nil
}

// complement spells out the characters that a class with these members lacks.
func complement(members string) string {
	class, _ := syntax.Parse("[^"+members+"]", syntax.Perl) // they are constants
	var out strings.Builder
	for i := 0; i < len(class.Rune); i += 2 {
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, class.Rune[i], class.Rune[i+1])
	}
	return out.String()
}

// find returns the offsets of up to count matches, or of all if it is negative.
func (p *pattern) find(r *Run, re *regexp.Regexp, text string, count int) ([][]int, error) {
	if re == nil {
		return nil, errors.New("the pattern is nested too deeply")
	}
	size := valueSize + 2*slotSize*(re.NumSubexp()+1)
	if room := r.memory/size + 1; count < 0 || count > room {
		count = room
	}
	found := re.FindAllStringSubmatchIndex(text, count)
	if shorter, ok := strings.CutSuffix(text, "\n"); ok && found == nil && p.hasEnd {
		found = re.FindAllStringSubmatchIndex(shorter, count)
	}
	return found, r.spend(len(found), size)
}
