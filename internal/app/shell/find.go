package shell

import (
	"context"
	"errors"
	"fmt"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/extract/locate"
)

func (s *Shell) find(_ context.Context, text string) error {
	text = unquote(text)
	if text == "" {
		return errors.New("find what? Give a value that you can see on the page, as in find 19.99")
	}
	page := s.page()
	if page.Format() == "json" {
		paths := locate.Paths(page.JSON("$"), text)
		if len(paths) == 0 {
			return fmt.Errorf("%w: no value has %q", ErrNotFound, text)
		}
		return s.print(paths)
	}
	found := locate.Value(page.Root(), text)
	switch {
	case len(found) == 0 && page.Rendered:
		return fmt.Errorf("%w: %q is not on the page; try a shorter part of it", ErrNotFound, text)
	case len(found) == 0:
		return fmt.Errorf("%w: %q is not on the page as it was sent; try a shorter part of it or, if a script adds it, render", ErrNotFound, text)
	case s.width == 0 && s.JSON:
		return plainjson.NewEncoder(s.Out).Encode(found)
	}
	var selectors []string
	column := 0
	for _, suggestion := range found {
		// A bare list cannot say which match it is, and a field takes the first.
		if suggestion.Index == 0 || selectors == nil {
			selectors = append(selectors, suggestion.CSS)
		}
		column = max(column, len([]rune(suggestion.CSS)))
	}
	if s.width == 0 {
		return s.print(selectors)
	}
	for _, suggestion := range found {
		place := "the only match"
		if suggestion.Matches > 1 {
			place = fmt.Sprintf("match %d of %s", suggestion.Index+1, console.Number(int64(suggestion.Matches)))
		}
		line := fmt.Sprintf("  %-*s  %-16s", column, console.Printable(suggestion.CSS), place)
		fmt.Fprintln(s.Out, line, oneLine(suggestion.Text, s.width-len([]rune(line))-2))
	}
	return nil
}

// ErrNotFound is the cause of a find that fails.
var ErrNotFound = errors.New("not found")
