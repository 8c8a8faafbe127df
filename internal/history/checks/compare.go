package checks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/settings"
)

// significance is how many standard deviations a fall must be, whatever the
// thresholds: chance alone gives that about once in 700 comparisons. A fall from
// all to nothing is exempt, so that CHECK_MIN_ITEMS may be as low as 1.
const significance = 3

type thresholds struct {
	fillDrop, itemDrop, minFill float64
	minItems                    int64
	failedRows                  int
}

func thresholdsOf(s *settings.Settings) thresholds {
	return thresholds{
		fillDrop: s.Float("CHECK_MAX_FILL_DROP"), itemDrop: s.Float("CHECK_MAX_ITEM_DROP"), minFill: s.Float("CHECK_MIN_FILL"),
		minItems: max(1, int64(s.Int("CHECK_MIN_ITEMS"))), failedRows: s.Int("MAX_FAILED_ROWS"),
	}
}

// fillCollapsed makes a two-proportion z-test.
func (t thresholds) fillCollapsed(was, now skitter.FillRate) bool {
	if min(was.Of, now.Of) < t.minItems || was.Rate < t.minFill || now.Rate >= was.Rate*(1-t.fillDrop) {
		return false
	}
	pooled := float64(was.Filled+now.Filled) / float64(was.Of+now.Of)
	return was.Rate == 1 && now.Rate == 0 ||
		was.Rate-now.Rate > significance*math.Sqrt(pooled*(1-pooled)*(1/float64(was.Of)+1/float64(now.Of)))
}

// countCollapsed takes counts to vary as Poisson's do.
func (t thresholds) countCollapsed(was, now int64) bool {
	return was >= t.minItems && float64(now) < float64(was)*(1-t.itemDrop) &&
		(now == 0 || float64(was-now) > significance*math.Sqrt(float64(was+now)))
}

// compare returns what has collapsed. Counts are compared only if the run is whole.
func (r *Record) compare(counts map[string]int64, limits thresholds, whole bool) (alarms []skitter.Alarm) {
	types := r.Result(counts).Types
	for _, t := range types {
		was, before := r.Baseline.itemType(t.Name), len(alarms)
		for _, f := range t.Fields {
			if old := was.field(f.Field); old != nil && limits.fillCollapsed(*old, f) && !r.ignores(t.Name, f.Field) {
				alarms = append(alarms, r.fieldAlarm(t, f))
			}
		}
		// Items that a field made invalid need no second alarm.
		if whole && was != nil && len(alarms) == before && limits.countCollapsed(was.Items, t.Items) && !isRenamed(t, types, limits) {
			alarms = append(alarms, r.countAlarm(t, counts))
		}
	}
	// What has collapsed in the whole run is not said again of each row, but for
	// its failures, which nobody should accept unawares.
	return append(alarms, slices.DeleteFunc(r.compareRows(types, counts, limits, whole), func(row skitter.Alarm) bool {
		return slices.ContainsFunc(alarms, func(a skitter.Alarm) bool { return a.Type == row.Type && a.Field == row.Field }) &&
			!slices.Contains(r.Shortfalls, row)
	})...)
}

// isRenamed reports whether a type has gone and one that is new has taken its place.
func isRenamed(gone skitter.ItemType, types []skitter.ItemType, limits thresholds) bool {
	return gone.Items == 0 && slices.ContainsFunc(types, func(t skitter.ItemType) bool {
		return t.Was == nil && !limits.countCollapsed(*gone.Was, t.Items)
	})
}

func (r *Record) fieldAlarm(t skitter.ItemType, f skitter.FillRate) skitter.Alarm {
	notes := r.notesOn(t.Name)
	a := skitter.Alarm{Type: t.Name, Field: f.Field, Selector: f.Selector, Was: *f.Was, Now: f.Rate, URL: cmp.Or(notes.field(f.Field).EmptyAt, firstURL(notes.Samples))}
	a.Message = fmt.Sprintf("%s is filled in %s of %s, down from %s%s",
		describe(f), Percent(a.Now), sayItems(f.Of, t.Name), Percent(a.Was), see(a.URL))
	return a
}

func (r *Record) countAlarm(t skitter.ItemType, counts map[string]int64) skitter.Alarm {
	a := skitter.Alarm{Type: t.Name, Was: float64(*t.Was), Now: float64(t.Items), URL: firstURL(r.Baseline.Samples[t.Name])}
	cause := ""
	for _, rule := range namesIn(counts).unmatched {
		if !slices.Contains(r.Baseline.Unmatched, rule) {
			cause, a.URL = ", and "+rule+" no longer matches", cmp.Or(r.MissedAt[rule], a.URL)
			break
		}
	}
	a.Message = fmt.Sprintf("%s, down from %s%s%s", sayItems(t.Items, t.Name), console.Number(*t.Was), cause, see(a.URL))
	return a
}

// sayItems says "2 product items", but not "2 ProductItem items".
func sayItems(n int64, itemType string) string {
	if strings.HasSuffix(strings.ToLower(itemType), "item") {
		return console.Count(n, itemType)
	}
	return console.Count(n, itemType+" item")
}

func firstURL(samples []Sample) string {
	if len(samples) == 0 {
		return ""
	}
	return samples[0].URL
}

func see(url string) string {
	if url == "" {
		return ""
	}
	return " (see " + url + ")"
}

const (
	verdictHead  = "this run is much worse than the last good one; has the site changed?"
	alarmsToTell = 5
)

// verdict is a run's error for its alarms, with a line for each.
func verdict(alarms []skitter.Alarm) string {
	lines := []string{verdictHead}
	for _, a := range alarms[:min(len(alarms), alarmsToTell)] {
		lines = append(lines, console.Printable(a.Message))
	}
	if more := len(alarms) - alarmsToTell; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which --report lists", more))
	}
	return strings.Join(lines, "\n  ")
}

// CutVerdict returns a run's stored error without what its alarms added, and
// whether they did.
func CutVerdict(runError string) (others string, found bool) {
	others, _, found = strings.Cut(runError, verdictHead)
	return strings.TrimSpace(others), found
}
