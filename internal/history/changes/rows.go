package changes

import (
	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/history/coverage"
	"github.com/skitter/skitter/internal/job"
)

// tableRows is how each row of a table fared in a run, by source.
type tableRows map[string]tableRow

type tableRow struct{ begun, gave, hadTrouble bool }

// rowSeries begins the trails of a row's items.
func rowSeries(source string) uint64 { return coverage.Hash(source, "") }

func (rows tableRows) note(source string, record *job.RequestRecord) {
	if source == "" {
		return
	}
	row := rows[source]
	row.begun = row.begun || record.Parent == 0 && record.Fate == skitter.FateDone
	failed := job.MayHideItems(record.Fate, record.Status)
	row.gave, row.hadTrouble = row.gave || record.Items > 0, row.hadTrouble || failed || hasInvalid(record)
	rows[source] = row
}

// doubted returns the rows that have nothing gone: those that the checks found short, those
// that never began, even by a 404 or at a new URL, and those that gave only trouble.
func (rows tableRows) doubted(short []string) map[uint64]bool {
	series := map[uint64]bool{}
	for _, source := range short {
		series[rowSeries(source)] = true
	}
	for source, row := range rows {
		if !row.begun || !row.gave && row.hadTrouble {
			series[rowSeries(source)] = true
		}
	}
	return series
}

// mayBeOfDoubtedRow allows for a full trail having lost its row.
func (p *pages) mayBeOfDoubtedRow(s source) bool {
	return len(s.Trail) > 0 && p.doubtedRows[s.Trail[0]] || len(s.Trail) == maxTrail && len(p.doubtedRows) > 0
}
