package shell

import (
	"bufio"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

const (
	resultsShown = 20
	leastRoom    = 20 // columns for a result, however narrow the terminal
)

// show prints every result in a script. At the prompt it prints the first few, numbered.
func (s *Shell) show(matches selector.Selection, results []string) error {
	s.matches, s.results = matches, results
	if s.width == 0 {
		return s.print(results)
	}
	shown := results[:min(len(results), resultsShown)]
	digits := len(strconv.Itoa(len(shown)))
	for i, result := range shown {
		fmt.Fprintf(s.Out, "%*d  %s\n", digits+2, i+1, oneLine(result, s.width-digits-5))
	}
	if len(results) == 0 {
		s.note("No match.")
	} else if len(results) > len(shown) {
		s.note(`%s in all; "all" shows them.`, console.Number(int64(len(results))))
	}
	return nil
}

func (s *Shell) all(context.Context, string) error { return s.print(append([]string{}, s.results...)) }

func (s *Shell) print(lines []string) error {
	if s.JSON && s.width == 0 {
		return plainjson.NewEncoder(s.Out).Encode(lines)
	}
	out := bufio.NewWriter(s.Out)
	for _, line := range lines {
		if s.Escape {
			line = console.PrintableLines(strings.ReplaceAll(line, "\r\n", "\n"))
		}
		fmt.Fprintln(out, line)
	}
	return out.Flush()
}

// note is for a person, and no part of a script's output.
func (s *Shell) note(format string, args ...any) {
	if s.width > 0 {
		fmt.Fprintln(s.Out, console.PrintableLines(fmt.Sprintf(format, args...)))
	}
}

func (s *Shell) describePage() {
	if s.width == 0 || len(s.pages) == 0 {
		return
	}
	page := s.page()
	about := page.Format() + ", " + console.Count(int64(len(page.Body)), "byte")
	if page.Rendered {
		about += ", rendered"
	}
	s.note("%d %s (%s)", page.Status, weburl.Redacted(page.URL), about)
	if title := page.Root().CSS("title").Text(); title != "" && page.Format() != "json" {
		s.note("    %s", oneLine(title, s.width-5))
	}
}

// oneLine fits text into so many columns.
func oneLine(text string, room int) string {
	room = max(room, leastRoom)
	var line []rune
	for word := range strings.FieldsSeq(text) {
		word = console.Printable(word[:min(len(word), 4*room+4)])
		line = append(append(line, ' '), []rune(word)...)
		if len(line) > room+1 {
			return string(line[1:room]) + "…"
		}
	}
	if len(line) == 0 {
		return "(blank)"
	}
	return string(line[1:])
}
