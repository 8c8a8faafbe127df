package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A RowResult is how one row stands in a run, earlier processes included.
type RowResult struct {
	Source string `json:"source"`
	Line   int    `json:"line"`
	skitter.SessionCounts
	// Error is why the row is bad, or empty.
	Error string `json:"error,omitempty"`
}

// Results returns a result for each row, in order, once c has run the table. Only
// if the run has finished is a row bad for having got nothing.
func (t *Table) Results(c skitter.Crawler, finished bool) []RowResult {
	return t.results(c.Stats(), finished)
}

func (t *Table) results(stats *skitter.Stats, finished bool) []RowResult {
	counts := stats.Sessions()
	results := make([]RowResult, len(t.rows))
	for i, r := range t.rows {
		result := RowResult{Source: r.source, Line: r.line}
		if r.program != nil {
			result.SessionCounts = counts[r.session]
		}
		switch cause, tried := stats.Get(startFailureStat + r.session).(string); {
		case r.failure() != nil:
			result.Error = r.failure().Error()
		case !finished:
		case result.Pages == 0 && tried:
			result.Error = "no start request succeeded: " + cause
		case result.Pages == 0:
			result.Error = "no page of it was read in this run"
		case result.Items == 0 && result.Invalid > 0:
			result.Error = "all its items were invalid"
		}
		results[i] = result
	}
	return results
}

// startFailureStat is followed by a session. As a stat, it outlasts the process.
const startFailureStat = "table/start_failure/"

func (t *Table) noteFailure(e skitter.RequestFinished) {
	if e.Request.Depth == 0 && e.Fate != skitter.FateDone {
		e.Crawler.Stats().Set(startFailureStat+e.Request.Session, fmt.Sprintf("%s (%s)", e.Reason, weburl.Redacted(e.Request.URL)))
	}
}

// Verdict implements [skitter.Judge]: it names the bad rows, and warns of any that
// found nothing.
func (t *Table) Verdict(c skitter.Crawler, finished bool) error {
	results, bad, mistaken := t.Results(c, finished), 0, false
	for i, r := range results {
		if r.Error != "" {
			bad++
			// Such a row leaves no failed request to keep its items from being called gone.
			mistaken = mistaken || t.rows[i].program == nil
		} else if finished && r.Items == 0 {
			c.Logger().Warn("this row gave no items; check its selectors", "table", t.name, "line", r.Line, sourceField, r.Source)
		}
	}
	heading, most := fmt.Sprintf("%d of %d rows failed", bad, len(results)), c.Settings().Int("MAX_FAILED_ROWS")
	switch {
	case mistaken:
		return t.explain(heading, results)
	case bad > most:
		return t.explain(fmt.Sprintf("%s, over MAX_FAILED_ROWS (%d)", heading, most), results)
	}
	for _, r := range results {
		if r.Error != "" {
			c.Logger().Warn("this row failed, as MAX_FAILED_ROWS allows", "table", t.name, "line", r.Line, sourceField, r.Source, "error", r.Error)
		}
	}
	return nil
}

// explain lists the first row with each error under a heading.
func (t *Table) explain(heading string, results []RowResult) error {
	lines, rest := []string{t.name + ": " + heading}, 0
	var shown []string
	for _, r := range results {
		switch {
		case r.Error == "":
		case len(shown) == maxMistakesShown || slices.Contains(shown, r.Error):
			rest++
		default:
			shown = append(shown, r.Error)
			lines = append(lines, fmt.Sprintf("line %d (source %q): %s", r.Line, r.Source, r.Error))
		}
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("and %s", console.Count(int64(rest), "other row")))
	}
	return errors.New(strings.Join(lines, "\n  "))
}
