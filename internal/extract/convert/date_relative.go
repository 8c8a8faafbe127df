package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	if i := slices.IndexFunc(terms, func(t term) bool { return t.Named != 0 }); i >= 0 {
		named := terms[i]
		d.counts[named.Named], d.finest, d.direction = named.Offset, named.Named, 1
		isAlone := !slices.ContainsFunc(slices.Concat(terms[:i], terms[i+1:]), func(t term) bool { return !t.Filler && !t.Weekday })
		return d, isAlone && (named.Named != datewords.Week || named.Offset != 0) // "this week" names no day
	}
	s := sum{count: noCount}
	for _, t := range terms {
		if !s.add(t) {
			return d, false
		}
	}
	return s.distance, s.finest != 0 && s.direction != 0 && s.count == noCount && s.unit == 0
}

// A sum is a distance that is being read. A count and its unit may come in
// either order, so each waits here for the other.
type sum struct {
	distance
	count int
	unit  datewords.Unit
}

const noCount = -1

// add reports whether t can come next.
func (s *sum) add(t term) bool {
	const mostDigits = 6
	switch {
	case t.Direction != 0 && s.direction == -t.Direction:
		return false
	case t.digits != "" || t.Number != 0:
		if s.count != noCount || len(t.digits) > mostDigits {
			return false
		}
		s.count, _ = strconv.Atoi(cmp.Or(t.digits, strconv.Itoa(t.Number)))
	case t.Unit != 0 && (s.count != noCount || !t.Filler || t.Count != 0):
		if s.unit != 0 && s.unit != t.Unit {
			return false
		}
		if s.count == noCount && t.Count != 0 {
			s.count = t.Count
		}
		if s.count != noCount || t.Unit != s.finest { // a unit may be several words
			s.unit = t.Unit
		}
	case t.Direction == 0 && !t.Filler:
		return false
	}
	s.direction = cmp.Or(t.Direction, s.direction)
	if s.unit != 0 && s.count != noCount {
		if s.unit <= s.finest {
			return false
		}
		s.counts[s.unit], s.finest = s.count, s.unit
		s.unit, s.count = 0, noCount
	}
	return true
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
