package killtest_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
)

// These are the queries of docs/jobs.md.
func TestUsersCanQueryAJob(t *testing.T) {
	c := killtest.New(t, killtest.NewSite(t, 20, 0), 1)
	c.Start(stored...).Expect(0)
	db, err := sql.Open("sqlite", "file:"+c.Path("job/job.db")+"?mode=ro")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for query, want := range map[string]string{
		`
		-- How did the latest run's requests end?
		SELECT coalesce(fate, 'pending'), count(*) FROM requests LEFT JOIN fates ON request = id
		WHERE run = (SELECT max(run) FROM runs) GROUP BY 1 ORDER BY 2 DESC;
		`: "done 21",
		`
		-- Which pages have dead links?
		SELECT page.url, link.url FROM fates
		JOIN requests link ON link.id = request JOIN requests page ON page.id = link.parent
		WHERE status = 404;
		`: "/login /p/21",
		`
		-- Where did an item come from?
		SELECT json ->> 'price', url FROM items JOIN requests ON requests.id = request
		WHERE json ->> 'sku' = 'S00003';
		`: "3.03 /p/3",
	} {
		var first, second string
		err := db.QueryRow(strings.TrimSpace(query)).Scan(&first, &second)
		if got := strings.ReplaceAll(fmt.Sprint(first, " ", second), c.Site.URL, ""); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", query, got, err, want)
		}
	}
}
