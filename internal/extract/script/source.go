package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/skitter/skitter/internal/base/yamltree"
)

// A Source is code as its author wrote it, with "\n" for line breaks.
type Source struct {
	Text string
	// Place says where a byte of Text stands in its file.
	Place func(offset int) yamltree.Place
}

// FileSource returns the source of a file that has only code.
func FileSource(name, text string) Source {
	return Source{text, func(offset int) yamltree.Place {
		before := text[:offset]
		line := before[strings.LastIndexByte(before, '\n')+1:]
		return yamltree.Place{File: name, Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
	}}
}

// A Mistake is an error in code, found when it is compiled or when it runs.
type Mistake struct {
	Place   yamltree.Place
	Message string
}

func (m Mistake) Error() string { return m.Place.String() + ": " + m.Message }

// A translation is the text that the parser reads, with the way back to its source.
type translation struct {
	source Source
	text   string
	edits  []edit // in order
}

// An edit puts text in place of the source's bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func applyEdits(src Source, edits []edit) *translation {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var text strings.Builder
	done := 0
	for _, e := range edits {
		text.WriteString(src.Text[done:e.start])
		text.WriteString(e.text)
		done = e.end
	}
	text.WriteString(src.Text[done:])
	return &translation{src, text.String(), edits}
}

// offset returns the byte of the source for a position that the parser gave.
func (t *translation) offset(pos syntax.Position) int {
	rest := t.text
	for range pos.Line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for range pos.Col - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	offset := len(t.text) - len(rest)
	for _, e := range t.edits {
		if offset < e.start {
			break
		}
		if offset < e.start+len(e.text) {
			return e.start
		}
		offset += e.end - e.start - len(e.text)
	}
	return min(offset, len(t.source.Text))
}

func (t *translation) place(pos syntax.Position) yamltree.Place { return t.source.Place(t.offset(pos)) }

func (t *translation) mistake(pos syntax.Position, format string, args ...any) Mistake {
	return Mistake{t.place(pos), fmt.Sprintf(format, args...)}
}

// explain rewords the parser's error.
func (t *translation) explain(err error) []Mistake {
	failure, _ := errors.AsType[syntax.Error](err)
	message := strings.Replace(cmp.Or(failure.Msg, err.Error()), "primary expression", "a value", 1)
	statement := strings.TrimSpace(t.source.Text[strings.LastIndexByte(t.source.Text[:t.offset(failure.Pos)], '\n')+1:])
	switch {
	case strings.HasPrefix(statement, "match ") && strings.HasSuffix(strings.TrimSpace(firstLine(statement)), ":"):
		message = "Starlark has no match; write if and elif, or look the value up in a dict"
	case strings.HasPrefix(message, "got '*', want a value"):
		message = "Starlark has * only in a call; for [*a, b] write a + [b], and for a, *b = c write a, b = c[0], c[1:]"
	case strings.HasPrefix(message, "got else, want a value"):
		message = "this else has no if at the same indentation; a loop cannot have one, so set a flag before break"
	case strings.HasPrefix(message, "got ':', want newline"), strings.HasPrefix(statement, "def ") && strings.HasPrefix(message, "got ':'"):
		message += "; if this is a type annotation, remove it"
	case strings.Contains(message, "does not associate"):
		message = "comparisons cannot be chained; for a < b < c write a < b and b < c"
	case strings.HasPrefix(message, "got ')'") && t.offset(failure.Pos) == len(t.source.Text),
		strings.HasPrefix(message, "got end of file"):
		message = "the code ends too early; check its brackets and its last line"
	case strings.HasPrefix(message, "got '=', want ')'"):
		message = "an expression cannot assign; compare with ==, or define a function under script"
	}
	return []Mistake{t.mistake(failure.Pos, "%s", message)}
}

// locate gives an error of the interpreter its place: the innermost line of the user's
// code. Either source may be nil.
func locate(err error, script, expr *translation) Mistake {
	m := Mistake{Message: reword(err.Error())}
	var places []yamltree.Place
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range slices.Backward(failure.CallStack) {
			source := map[string]*translation{scriptFile: script, exprFile: expr}[frame.Pos.Filename()]
			if source != nil && len(places) < 2 {
				places = append(places, source.place(frame.Pos))
			}
		}
	}
	if len(places) == 0 {
		return Mistake{cmp.Or(expr, script).source.Place(0), m.Message}
	}
	m.Place = places[0]
	if caller := places[len(places)-1]; caller.Line != m.Place.Line || caller.File != m.Place.File {
		m.Message += " (called at " + caller.String() + ")"
	}
	return m
}

// reword puts the interpreter's messages in the words of this language.
func reword(message string) string {
	message = strings.TrimPrefix(message, "Starlark computation cancelled: ")
	message = strings.ReplaceAll(message, "NoneType", "None")
	if operands, ok := strings.CutPrefix(message, "unknown binary op: "); ok {
		message = "cannot work out " + operands
	}
	if strings.Contains(message, " frozen ") {
		message += "; args and the script's top-level values are shared by all pages and cannot change. Copy the value, or keep it in page.state"
	}
	return message
}
