package schedules

import (
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones

	"github.com/robfig/cron/v3"

	"github.com/skitter/skitter/internal/base/errkind"
)

// nextTime returns the first time of a cron expression that is later than after.
//
// Where the clocks change, an expression with fixed hours goes by the wall clock and is
// neither skipped nor repeated. One for every hour goes by the time that passes.
func nextTime(expression, zone string, after time.Time) (time.Time, error) {
	location, err := time.LoadLocation(zone)
	if err != nil {
		return time.Time{}, errkind.Invalid.Errorf("no time zone %q; give a name such as UTC or Europe/Berlin", zone)
	}
	if strings.Contains(expression, "=") {
		return time.Time{}, errkind.Invalid.Errorf("give the zone as time_zone, not in the cron expression")
	}
	fields := strings.Fields(expression)
	if len(fields) == 5 {
		fields[4] = withSundayAsZero(fields[4])
	}
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return time.Time{}, errkind.Invalid.Errorf("cron %q: %v; write minute, hour, day, month and weekday, as in \"30 2 * * 1-5\", or @daily, or @every 15m", expression, err)
	}
	const everyHour = 1<<24 - 1
	spec, byCalendar := schedule.(*cron.SpecSchedule)
	if !byCalendar || spec.Hour&everyHour == everyHour {
		return comes(schedule.Next(after.In(location)), expression)
	}
	for wall := wallClock(after.In(location)); ; {
		if wall = spec.Next(wall); wall.IsZero() {
			return comes(wall, expression)
		}
		next := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, location)
		if early := wall.Sub(wallClock(next)); early > 0 {
			next = next.Add(early) // the clocks jump over that time
		}
		if next.After(after) {
			return next.UTC(), nil
		}
	}
}

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func comes(next time.Time, expression string) (time.Time, error) {
	if next.IsZero() {
		return next, errkind.Invalid.Errorf("cron %q names a time that never comes", expression)
	}
	return next.UTC(), nil
}

// withSundayAsZero rewrites the weekday 7, which crontabs have and the parser lacks.
func withSundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		} else if part == "7" {
			parts[i] = "0"
		}
	}
	return strings.Join(parts, ",")
}
