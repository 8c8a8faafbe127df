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
		{"a star with a step needs both days", "0 0 */2 * 1", "UTC", "2026-01-05T00:00:00Z", "2026-01-19T00:00:00Z"},
		{"and so in the weekday", "0 0 5 * */2", "UTC", "2026-01-01T00:00:00Z", "2026-02-05T00:00:00Z"},
		{"no star needs either day", "0 0 1-31/2 * 1", "UTC", "2026-01-11T00:00:00Z", "2026-01-12T00:00:00Z"},
		{"only a first star counts", "0 0 1,* * 1", "UTC", "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"},
		{"a step lands on 7", "0 0 * * 1-7/2", "UTC", "2026-01-02T00:00:00Z", "2026-01-04T00:00:00Z"},
		{"a step passes 7", "0 0 * * 2-7/2", "UTC", "2026-01-03T00:00:00Z", "2026-01-06T00:00:00Z"},
		{"7 to 7", "0 0 * * 7-7", "UTC", "2026-01-01T00:00:00Z", "2026-01-04T00:00:00Z"},
		{"names to Sunday", "0 0 * * SAT-SUN", "UTC", "2026-01-03T00:00:00Z", "2026-01-04T00:00:00Z"},
		{"years away", "0 0 29 2 */7", "UTC", "2033-01-01T00:00:00Z", "2060-02-29T00:00:00Z"},
		{"no step", "0 0 * * 1-7/0", "UTC", "2026-01-01T00:00:00Z", ""},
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
