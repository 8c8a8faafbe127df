package convert

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// The ISO 8601 layouts, by how much the text said.
const (
	yearLayout  = "2006"
	monthLayout = "2006-01"
	dayLayout   = "2006-01-02"
	localLayout = "2006-01-02T15:04:05.999999999"
	zonedLayout = time.RFC3339Nano
)

// Date reads a date or a time and returns it with its ISO 8601 text. The text
// says no more than the input did: a day has no time, and a time without a zone
// gets none. In t, what is missing is the start of the period, in UTC.
//
// The format is strftime's. Without one, Date reads ISO 8601, the forms of RSS
// and mail, and others that cannot be misread: year first, or an English month.
// CST and its like are the American zones, as in RFC 822.
func Date(text, format string) (t time.Time, iso string, err error) {
	var f dateFormat
	if format != "" {
		if f, err = parseDateFormat(format); err != nil {
			return time.Time{}, "", err
		}
	}
	if text, err = prepare(text); err != nil {
		return time.Time{}, "", err
	}
	var layout string
	if format != "" {
		t, layout, err = f.read(text)
	} else {
		t, layout, err = readCommonDate(text)
	}
	if err != nil {
		return time.Time{}, "", fmt.Errorf("%s %w", quote(text), err)
	}
	return t, t.Format(layout), nil
}

var errNoSuchDate = errors.New("is a date or time that does not exist")

const (
	weekdayPattern = `(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ?)?`
	dayPattern     = `(?P<day>\d\d?)(?:st|nd|rd|th)?`
	monthPattern   = `(?P<month>[a-z]{3,9})\.?`
	zonePattern    = ` ?(?P<zone>(?:gmt|utc)?[-+]\d\d?(?::?\d\d)?|[a-z]{1,5})?(?: \([a-z ]+\))?`
	clockPattern   = `(?:(?:t|,? |,? at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<half>[ap])\.?m\.?)?` + zonePattern + `|(?P<dayzone>z|[-+]\d\d:\d\d))?`
)

var (
	commonDates = []*regexp.Regexp{
		wholeText(`(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?` + clockPattern),
		wholeText(weekdayPattern + dayPattern + `[- ]` + monthPattern + `,?[- ](?P<year>\d{4}|\d\d)` + clockPattern),
		wholeText(weekdayPattern + monthPattern + ` ` + dayPattern + `,? (?P<year>\d{4})` + clockPattern),
		wholeText(`(?P<year>\d{4})-?(?P<month>\d\d)-?(?P<day>\d\d)t(?P<hour>\d\d)(?:(?P<minute>\d\d)(?:(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?` + zonePattern),
		wholeText(`(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)`),
		wholeText(`(?P<year>\d{4})(?:-(?P<month>\d\d))?`),
	}
	yearLast = regexp.MustCompile(`^\d\d?([-/.])\d\d?[-/.](\d{4}|\d\d)\b`)
	unixTime = regexp.MustCompile(`^\d{9,10}$`)
)

func wholeText(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^` + pattern + `$`) }

func readCommonDate(text string) (time.Time, string, error) {
	for _, pattern := range commonDates {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return dateParts{pattern, m}.read()
		}
	}
	// ISO 8601's week and ordinal dates.
	for _, format := range []string{"%G-W%V-%u", "%Y-%j"} {
		if t, err := timefmt.Parse(text, format); err == nil && t.Year() > 0 && timefmt.Format(t, format) == text {
			return t, dayLayout, nil
		}
	}
	// Even 25/12/2024 is refused: the same page would fail on the first of the month.
	if m := yearLast.FindStringSubmatch(text); m != nil {
		year := "%Y"
		if len(m[2]) == 2 {
			year = "%y"
		}
		return time.Time{}, "", fmt.Errorf("may have the day or the month first; give a format such as %q or %q",
			"%d"+m[1]+"%m"+m[1]+year, "%m"+m[1]+"%d"+m[1]+year)
	}
	if unixTime.MatchString(text) {
		return time.Time{}, "", errors.New(`is not a date; if it is seconds since 1970, give format: "%s"`)
	}
	return time.Time{}, "", errors.New(`is not an ISO 8601 or RSS date; give a format such as "%d %B %Y, %H:%M", or pick the date out with re`)
}

// dateParts is a match of one of commonDates.
type dateParts struct {
	pattern *regexp.Regexp
	match   []string
}

func (p dateParts) text(name string) string {
	if i := p.pattern.SubexpIndex(name); i >= 0 {
		return p.match[i]
	}
	return ""
}

func (p dateParts) number(name string, absent int) int {
	if n, err := strconv.Atoi(p.text(name)); err == nil {
		return n
	}
	return absent
}

func (p dateParts) read() (time.Time, string, error) {
	month, err := p.month()
	if err != nil {
		return time.Time{}, "", err
	}
	zone, err := readZone(p.text("zone"))
	if err != nil {
		return time.Time{}, "", err
	}
	day, hour, minute, second := p.number("day", 1), p.hour(), p.number("minute", 0), p.number("second", 0)
	nanosecond, _ := strconv.Atoi((p.text("fraction") + "000000000")[:9])
	t := time.Date(p.year(), month, day, hour, minute, second, nanosecond, zone)
	if t.Year() < 1 || t.Month() != month || t.Day() != day || t.Hour() != hour || t.Minute() != minute {
		return time.Time{}, "", errNoSuchDate
	}
	return t, isoLayout(p.text("month") != "", p.text("day") != "", p.text("hour") != "", p.text("zone") != ""), nil
}

func (p dateParts) year() int {
	switch year := p.number("year", 0); {
	case len(p.text("year")) > 2:
		return year
	case year < 50: // RFC 5322's rule
		return 2000 + year
	default:
		return 1900 + year
	}
}

func (p dateParts) month() (time.Month, error) {
	name := p.text("month")
	if name == "" || name[0] <= '9' {
		return time.Month(p.number("month", 1)), nil
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(name)) {
			return month, nil
		}
	}
	return 0, fmt.Errorf("has %q, which is no month in English", name)
}

// hour returns -1 for one such as "13 pm".
func (p dateParts) hour() int {
	switch hour, half := p.number("hour", 0), strings.ToLower(p.text("half")); {
	case half == "":
		return hour
	case hour > 12:
		return -1
	case half == "p":
		return hour%12 + 12
	default:
		return hour % 12
	}
}

func isoLayout(month, day, clock, zone bool) string {
	switch {
	case clock && zone:
		return zonedLayout
	case clock:
		return localLayout
	case day:
		return dayLayout
	case month:
		return monthLayout
	}
	return yearLayout
}
