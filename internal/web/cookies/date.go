package cookies

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	clockToken = regexp.MustCompile(`^(\d\d?):(\d\d?):(\d\d?)(?:\D|$)`)
	months     = []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
)

// parseDate reads an Expires attribute by the RFC's algorithm, which takes the
// first clock time, day, month and year that it finds, in any order and
// punctuation, as UTC.
func parseDate(s string) (time.Time, bool) {
	var clock []string
	day, month, year := -1, 0, -1
	for token := range strings.FieldsFuncSeq(strings.ToLower(s), isDateDelimiter) {
		if clock == nil && strings.Contains(token, ":") {
			clock = clockToken.FindStringSubmatch(token)
			if clock != nil {
				continue
			}
		}
		switch digits := token[:len(token)-len(strings.TrimLeft(token, "0123456789"))]; {
		case day < 0 && (len(digits) == 1 || len(digits) == 2):
			day = number(digits)
		case month == 0 && digits == "":
			month = 1 + slices.Index(months, token[:min(3, len(token))])
		case year < 0 && len(digits) >= 2 && len(digits) <= 4:
			year = number(digits)
		}
	}
	if clock == nil || day < 0 || month == 0 || year < 0 {
		return time.Time{}, false
	}
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	hour, minute, second := number(clock[1]), number(clock[2]), number(clock[3])
	date := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	return date, year >= 1601 && hour < 24 && minute < 60 && second < 60 && date.Day() == day
}

func isDateDelimiter(r rune) bool {
	return r <= '~' && r != ':' && !isDigit(byte(r)) && (r < 'a' || r > 'z')
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
