package schedules

import (
	"testing"
	"time"
)

func TestNextTime(t *testing.T) {
	for _, c := range []struct{ why, cron, zone, after, want string }{
		{"clocks skip it", "30 2 * * *", "America/New_York", "2026-03-08T05:00:00Z", "2026-03-08T07:30:00Z"},
		{"clocks skip it", "30 2 * * *", "Europe/Berlin", "2026-03-28T23:00:00Z", "2026-03-29T01:30:00Z"},
		{"clocks repeat it", "30 1 * * *", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-02T06:30:00Z"},
		{"hourly goes on", "30 * * * *", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z"},
		{"7 is Sunday", " 0  9 * * 7 ", "UTC", "2026-01-01T00:00:00Z", "2026-01-04T09:00:00Z"},
		{"a name", "0 9 * * Mon", "Asia/Kolkata", "2026-01-01T00:00:00Z", "2026-01-05T03:30:00Z"},
		{"never", "0 0 30 2 *", "UTC", "2026-01-01T00:00:00Z", ""},
		{"a zone alone", "TZ=UTC", "UTC", "2026-01-01T00:00:00Z", ""},
		{"nothing", "", "UTC", "2026-01-01T00:00:00Z", ""},
	} {
		after, _ := time.Parse(time.RFC3339, c.after)
		got, err := nextTime(c.cron, c.zone, after)
		if (err != nil) != (c.want == "") || err == nil && got.Format(time.RFC3339) != c.want {
			t.Errorf("%s: %q in %s gives %v, %v; want %s", c.why, c.cron, c.zone, got, err, c.want)
		}
	}
}
