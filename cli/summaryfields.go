package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/history/checks"
)

// A summary stays short however many fields there are; the report has them all.
const (
	typesShown    = 5
	fieldsShown   = 12
	warningsShown = 5
	summaryWidth  = 88
	notableChange = 0.05
)

func fillLines(types []skitter.ItemType) (lines []string) {
	types = slices.DeleteFunc(slices.Clone(types), func(t skitter.ItemType) bool { return t.Items == 0 || len(t.Fields) == 0 })
	for _, t := range types[:min(len(types), typesShown)] {
		parts := fillRates(t.Fields)
		if len(types) > 1 {
			parts[0] = fmt.Sprintf("%s (%s): %s", t.Name, console.Number(t.Items), parts[0])
		}
		lines = append(lines, wrapList(parts)...)
	}
	if more := len(types) - typesShown; more > 0 {
		lines = append(lines, "and "+console.Count(int64(more), "other type"))
	}
	return lines
}

// fillRates names every field of a few. Of many it names those that fell most, and
// then the emptiest.
func fillRates(fields []skitter.FillRate) (parts []string) {
	var rest []skitter.FillRate
	if len(fields) > fieldsShown {
		fields = slices.SortedStableFunc(slices.Values(fields), func(a, b skitter.FillRate) int {
			return cmp.Or(cmp.Compare(min(0, change(a)), min(0, change(b))), cmp.Compare(a.Rate, b.Rate))
		})
		named := 0
		for named < fieldsShown && fields[named].Rate < 1 {
			named++
		}
		fields, rest = fields[:named], fields[named:]
	}
	for _, f := range fields {
		part := f.Field + " " + checks.Percent(f.Rate)
		if change(f) != 0 {
			part += " (was " + checks.Percent(*f.Was) + ")"
		}
		parts = append(parts, part)
	}
	switch {
	case rest == nil:
		return parts
	case parts == nil:
		return []string{fmt.Sprintf("all %d at 100%%", len(rest))}
	}
	least := slices.MinFunc(rest, func(a, b skitter.FillRate) int { return cmp.Compare(a.Rate, b.Rate) }).Rate
	others := fmt.Sprintf("and %d more at %s", len(rest), checks.Percent(least))
	if least < 1 {
		others += " or above"
	}
	return append(parts, others)
}

// change is 0 unless the rate has moved notably since the baseline.
func change(f skitter.FillRate) float64 {
	if f.Was == nil || math.Abs(f.Rate-*f.Was) < notableChange {
		return 0
	}
	return f.Rate - *f.Was
}

func wrapList(parts []string) (lines []string) {
	line := parts[0]
	for _, part := range parts[1:] {
		line += ","
		if len(line)+len(part) >= summaryWidth {
			lines, line = append(lines, line), " "
		}
		line += " " + part
	}
	return append(lines, strings.TrimRight(line, " "))
}

// warningLines leave out alarms that fail the run, since its error tells of those.
func warningLines(c skitter.Checks) (lines []string) {
	if c.Accepted {
		for _, alarm := range c.Alarms {
			lines = append(lines, "accepted: "+alarm.Message)
		}
	}
	lines = append(lines, c.Warnings...)
	if more := len(lines) - warningsShown; more > 1 {
		lines = append(lines[:warningsShown], fmt.Sprintf("and %d more, which --report lists", more))
	}
	return lines
}
