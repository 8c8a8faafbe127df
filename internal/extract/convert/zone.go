package convert

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// zoneHours has RFC 822's names, and others that stand for only one offset. The
// machine's own zone is never consulted, so a crawl reads the same anywhere.
var zoneHours = map[string]float64{
	"": 0, "Z": 0, "UT": 0, "UTC": 0, "GMT": 0,
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"AKST": -9, "AKDT": -8, "HST": -10, "BRT": -3,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2,
	"HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
	"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

var offsetPattern = regexp.MustCompile(`^(?:GMT|UTC)?([-+])([01]?\d|2[0-3])(?::?([0-5]\d))?$`)

// readZone reads a zone's name or offset; none is UTC.
func readZone(text string) (*time.Location, error) {
	text = strings.ToUpper(text)
	hours, known := zoneHours[text]
	seconds := int(hours * 3600)
	if !known {
		m := offsetPattern.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("has the time zone %s, which names no single offset; leave it out with re", text)
		}
		h, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + "0" + m[3])
		seconds = h*3600 + minutes*60
	}
	if seconds == 0 {
		return time.UTC, nil
	}
	return time.FixedZone("", seconds), nil
}
