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

const inRecentRuns = " in recent good runs"

// compare returns what has collapsed. Counts are compared only if the run is whole.
func (r *Record) compare(counts map[string]int64, limits thresholds, whole bool) (alarms []skitter.Alarm) {
	types := r.Result(counts).Types
	for _, t := range types {
		was, before := r.Baseline.itemType(t.Name), len(alarms)
		for _, f := range t.Fields {
			old := was.field(f.Field)
			if old == nil || r.ignores(t.Name, f.Field) {
				continue
			}
			if limits.fillCollapsed(*old, f) {
				alarms = append(alarms, r.fieldAlarm(t, f, old.Rate, ""))
			} else if usual := r.Baseline.usualRate(t.Name, *old); limits.fillCollapsed(usual, f) {
				alarms = append(alarms, r.fieldAlarm(t, f, usual.Rate, inRecentRuns))
			}
		}
		// Items that a field made invalid need no second alarm.
		if !whole || was == nil || len(alarms) > before || isRenamed(t, types, limits) {
			continue
		}
		if limits.countCollapsed(was.Items, t.Items) {
			alarms = append(alarms, r.countAlarm(t, counts, was.Items, ""))
		} else if usual := r.Baseline.usualItems(t.Name); limits.countCollapsed(usual, t.Items) {
			alarms = append(alarms, r.countAlarm(t, counts, usual, inRecentRuns))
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

func (r *Record) fieldAlarm(t skitter.ItemType, f skitter.FillRate, was float64, when string) skitter.Alarm {
	notes := r.notesOn(t.Name)
	a := skitter.Alarm{Kind: skitter.AlarmFillRate, Type: t.Name, Field: f.Field, Selector: f.Selector, Was: was, Now: f.Rate, URL: cmp.Or(notes.field(f.Field).EmptyAt, firstURL(notes.Samples))}
	a.Message = fmt.Sprintf("%s is filled in %s of %s, down from %s%s",
		notes.describe(f), Percent(a.Now), sayItems(f.Of, t.Name), Percent(a.Was)+when, see(a.URL))
	return a
}

func (r *Record) countAlarm(t skitter.ItemType, counts map[string]int64, was int64, when string) skitter.Alarm {
	a := skitter.Alarm{Kind: skitter.AlarmItemCount, Type: t.Name, Was: float64(was), Now: float64(t.Items), URL: firstURL(r.Baseline.Samples[t.Name])}
	cause := ""
	for _, rule := range namesIn(counts).unmatched {
		if !slices.Contains(r.Baseline.Unmatched, rule) {
			cause, a.URL = ", and "+rule+" no longer matches", cmp.Or(r.MissedAt[rule], a.URL)
			break
		}
	}
	a.Message = fmt.Sprintf("%s, down from %s%s%s", sayItems(t.Items, t.Name), console.Number(was)+when, cause, see(a.URL))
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
