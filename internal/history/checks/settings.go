// Package checks decides whether a run was a good one.
//
// While the run goes on, it counts the fields that items fill, and fails pages that are not
// of their kind (hollow.go). At the end it raises alarms for what has collapsed since earlier
// good runs (compare.go) and for what was lost (losses.go), and gives the verdict (verdict.go).
//
// It writes only its own cursors in the job, and the files in CHECK_DIR. The counts commit
// with each page, so they are exact after a kill and across machines. All else is in a [Record]
// that is saved now and then, of which a crash may lose the last seconds. Only a good run
// changes the baseline.
package checks

import "github.com/skitter/skitter/settings"

// Settings returns the settings of the checks and the report.
func Settings() []settings.Definition {
	return []settings.Definition{
		{Name: "CHECK_ENABLED", Default: true, Help: "Count each field's fill rate, and compare a finished run with the last good one."},
		{Name: "CHECK_DIR", Default: "", Help: "The folder that keeps each spider's last good run, for a job that has none of its own. By default it is .skitter/checks, in the project or else beside the feed."},
		{Name: "CHECK_ALLOW_EMPTY", Default: false, Help: "Let a run that gives no item, or finds a list empty that was full, be a good one."},
		{Name: "CHECK_MAX_FILL_DROP", Default: 0.5, Max: 1, Help: "The share of its fill rate that a field may lose before the run is a spider error; 1 is all."},
		{Name: "CHECK_MAX_ITEM_DROP", Default: 0.5, Max: 1, Help: "The share of its items of one type that a run may lose before it is a spider error; 1 is all."},
		{Name: "CHECK_MIN_FILL", Default: 0.2, Max: 1, Help: "A field that the last good run filled in a smaller share of its items raises no alarm."},
		{Name: "CHECK_MIN_ITEMS", Default: 10, Help: "Fewer items than this are too few to raise an alarm."},
		{Name: "CHECK_IGNORE_FIELDS", Default: []string{}, Help: "Fields that may come and go without an alarm or a warning, each as NAME or TYPE.NAME."},
		{Name: "MAX_FAILED_ROWS", Default: 0, Help: "How many rows of a --table may fail at their sites before the run is a spider error."},
		{Name: "REPORT_FILE", Default: "", Help: "Where to write the run's report, as --report does: a name that ends in .html or .json. %(name)s is the spider's name."},
	}
}
