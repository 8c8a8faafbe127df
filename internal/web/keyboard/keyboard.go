// Package keyboard turns the name of a keystroke, such as Enter or Control+a, into the
// fields of a browser's keyboard event. It is separate from the browser plug-in so that a
// request can be checked without that plug-in.
package keyboard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/base/suggest"
)

// A Stroke is one key, in the terms of a browser's keyboard events.
type Stroke struct {
	Key       string
	KeyCode   int
	Text      string // what it types, if anything
	Modifiers int    // bits, as the DevTools protocol has them
}

const shift = 8

var modifiers = map[string]int{"alt": 1, "control": 2, "ctrl": 2, "meta": 4, "shift": shift}

var named = map[string]Stroke{
	"Backspace": {KeyCode: 8}, "Tab": {KeyCode: 9}, "Enter": {KeyCode: 13, Text: "\r"}, "Escape": {KeyCode: 27},
	"Space":  {Key: " ", KeyCode: 32, Text: " "},
	"PageUp": {KeyCode: 33}, "PageDown": {KeyCode: 34}, "End": {KeyCode: 35}, "Home": {KeyCode: 36},
	"ArrowLeft": {KeyCode: 37}, "ArrowUp": {KeyCode: 38}, "ArrowRight": {KeyCode: 39}, "ArrowDown": {KeyCode: 40},
	"Delete": {KeyCode: 46},
}

// Parse reads a character or a key's name, in any case, after any modifiers.
func Parse(chord string) (Stroke, error) {
	held := 0
	for {
		first, rest, _ := strings.Cut(chord, "+")
		bit, ok := modifiers[strings.ToLower(first)]
		if !ok || rest == "" {
			break
		}
		held, chord = held|bit, rest
	}
	stroke, err := key(chord)
	stroke.Modifiers = held
	if held&^shift != 0 {
		stroke.Text = ""
	}
	return stroke, err
}

func key(name string) (Stroke, error) {
	if char, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) {
		stroke := Stroke{Key: name, Text: name}
		if char < utf8.RuneSelf && (unicode.IsLetter(char) || unicode.IsDigit(char)) {
			stroke.KeyCode = int(unicode.ToUpper(char))
		}
		return stroke, nil
	}
	for known, stroke := range named {
		if strings.EqualFold(name, known) {
			if stroke.Key == "" {
				stroke.Key = known
			}
			return stroke, nil
		}
	}
	names := slices.Sorted(maps.Keys(named))
	if hint := suggest.Hint(name, names); hint != "" {
		return Stroke{}, fmt.Errorf("no key %q%s", name, hint)
	}
	return Stroke{}, fmt.Errorf("no key %q; give one character or one of %s", name, strings.Join(names, ", "))
}
