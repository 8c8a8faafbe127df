package httpcache

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

func TestHowLongTheStandardPolicyKeepsAPageFresh(t *testing.T) {
	parse := func(lines string) http.Header {
		header := http.Header{}
		for line := range strings.SplitSeq(lines, "|") {
			if name, value, ok := strings.Cut(line, ": "); ok {
				header.Add(name, value)
			}
		}
		return header
	}
	stored := sampleEntry().Stored
	at := func(d time.Duration) string { return stored.Add(d).Format(http.TimeFormat) }
	for _, c := range []struct {
		request, response string
		fresh             time.Duration
	}{
		{"", "", 0},
		{"", "Cache-Control: max-age=60", time.Minute},
		{"", "Cache-Control: max-age=60|Age: 20", 40 * time.Second},
		{"", "Cache-Control: max-age=soon|Expires: " + at(time.Hour), 0},
		{"", "Cache-Control: no-cache, max-age=60", 0},
		{"", "Expires: " + at(time.Hour), time.Hour},
		{"", "Expires: -1", 0},
		{"", "Last-Modified: " + at(-10*time.Hour), time.Hour},
		{"Cache-Control: max-age=10", "Cache-Control: max-age=60", 10 * time.Second},
		{"Cache-Control: min-fresh=15", "Cache-Control: max-age=60", 45 * time.Second},
		{"Cache-Control: max-stale=30", "Cache-Control: max-age=60", 90 * time.Second},
		{"Cache-Control: max-stale=30", "Cache-Control: max-age=60, must-revalidate", time.Minute},
	} {
		r, e := &skitter.Request{Header: parse(c.request)}, sampleEntry()
		e.Header = parse(c.response)
		end := stored.Add(c.fresh)
		if (standard{}).fresh(r, e, end) || c.fresh > 0 && !(standard{}).fresh(r, e, end.Add(-time.Second)) {
			t.Errorf("%q, %q: not fresh for exactly %v", c.request, c.response, c.fresh)
		}
	}
}
