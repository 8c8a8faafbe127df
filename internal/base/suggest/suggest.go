// Package suggest finds the name that a user probably meant, for "did you mean" messages.
// It never corrects anything itself.
package suggest

import (
	"fmt"
	"strings"
)

// maxLength keeps the quadratic comparison away from text that is no name.
const maxLength = 128

// Nearest returns the candidate closest to name, ignoring case, or "" if none
// is close enough for name to be a typo of it.
func Nearest(name string, candidates []string) string {
	if len(name) > maxLength {
		return ""
	}
	typed := []rune(strings.ToLower(name))
	best, bestDistance := "", max(1, len(typed)/3)+1
	for _, candidate := range candidates {
		d := distance(typed, []rune(strings.ToLower(candidate)))
		if d < bestDistance || d == bestDistance && candidate < best {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` to end an error message with, or "".
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
