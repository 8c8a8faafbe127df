package convert

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/skitter/skitter/internal/extract/convert/datewords"
)

// A distance is how far a date is from now.
type distance struct {
	counts    [datewords.Second + 1]int // by unit
	finest    datewords.Unit
	direction int
}

// readRelative reads "3 days ago", "in 1 hour and 5 minutes" or "yesterday", with the clock in parts.
func (h Hints) readRelative(terms []term, parts dateParts) (date, error) {
	d, ok := measure(terms)
	switch {
	case !ok, parts["hour"] != "" && d.finest != datewords.Day:
		return date{}, errNotInLanguage
	case h.Now.IsZero():
		return date{}, errors.New("counts from the time of a page, and there is none here; give the date itself")
	}
	t, layout := d.from(h.Now.UTC())
	switch {
	case t.Year() < 1 || t.Year() > 9999:
		return date{}, errNoSuchDate
	case parts["hour"] != "":
		parts["year"], parts["month"], parts["day"] = fmt.Sprintf("%04d", t.Year()), strconv.Itoa(int(t.Month())), strconv.Itoa(t.Day())
		return parts.read()
	}
	t, err := time.Parse(layout, t.Format(layout)) // the start of the period
	return date{t, layout}, err
}

// measure adds up the terms. A length of time with no direction, such as "2 hours", is no date.
func measure(terms []term) (d distance, ok bool) {
	const none, mostDigits = -1, 6
	count, named := none, false
	// In some languages the number follows its unit. Such a unit waits here.
	var waiting datewords.Unit
	for _, t := range terms {
		if t.Direction != 0 && d.direction == -t.Direction {
			return d, false
		}
		switch {
		case t.digits != "" || t.Number != 0:
			if count != none || len(t.digits) > mostDigits {
				return d, false
			}
			count, _ = strconv.Atoi(cmp.Or(t.digits, strconv.Itoa(t.Number)))
		case t.Named != 0 && count == none && d.finest == 0:
			d.counts[t.Named], d.finest, named = t.Offset, t.Named, true
			continue
		case named && (t.Filler || t.Weekday):
			continue
		case t.Unit != 0 && (count != none || !t.Filler || t.Count != 0):
			if waiting != 0 && waiting != t.Unit {
				return d, false
			}
			if count == none && t.Count != 0 {
				count = t.Count
			}
			if count != none || t.Unit != d.finest { // a unit may be several words
				waiting = t.Unit
			}
		case t.Direction == 0 && !t.Filler:
			return d, false
		}
		if waiting != 0 && count != none {
			if waiting <= d.finest || named {
				return d, false
			}
			d.counts[waiting], d.finest = count, waiting
			waiting, count = 0, none
		}
		d.direction = cmp.Or(t.Direction, d.direction)
	}
	if named {
		ok = d.direction == 0 && (d.finest != datewords.Week || d.counts[datewords.Week] != 0) // "this week" names no day
		d.direction = 1
		return d, ok && count == none && waiting == 0
	}
	return d, d.finest != 0 && d.direction != 0 && count == none && waiting == 0
}

// from returns the time at this distance from now, and the layout of its finest unit.
func (d distance) from(now time.Time) (time.Time, string) {
	count := func(unit datewords.Unit) int { return d.direction * d.counts[unit] }
	month := time.Date(now.Year()+count(datewords.Year), now.Month()+time.Month(count(datewords.Month)), 1, 0, 0, 0, 0, time.UTC)
	day := min(now.Day(), month.AddDate(0, 1, -1).Day()) // a month before 31 March is not in March
	t := time.Date(month.Year(), month.Month(), day+7*count(datewords.Week)+count(datewords.Day),
		now.Hour()+count(datewords.Hour), now.Minute()+count(datewords.Minute), now.Second()+count(datewords.Second), 0, time.UTC)
	return t, isoLayout(d.finest >= datewords.Month, d.finest >= datewords.Week, d.finest >= datewords.Hour, true)
}
