package killtest_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
)

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	replaced := []string{"out.jsonl", "out.json", "out.csv", "out.xml", "out.jsonl.gz", "out.json.zst", "out.csv.gz", "out.xml.zst"}
	appended := []string{"added.jsonl", "added.json", "added.csv", "added.xml", "added.jsonl.zst"}
	killtest.Repeat(t, 36, func(c *killtest.Crawl) {
		args := []string{"-s", "JOBDIR=job"}
		for _, name := range replaced {
			args = append(args, "-O", name)
			if err := os.WriteFile(c.Path(name), []byte("yesterday's"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range appended {
			args = append(args, "-o", name)
		}
		c.KillUntilDone(args...)
		killtest.Start(t, c.Dir, nil, "job", "export", "job", "-O", "exported.jsonl").Expect(0)
		for _, name := range append(append(replaced, appended...), "exported.jsonl") {
			c.Site.Check(t, killtest.Read(t, c.Path(name)))
			if t.Failed() {
				t.Fatalf("in %s, after %d kills", name, c.Kills)
			}
		}
	})
}

func TestAKillLeavesEarlierOutputOrAllOfTheNew(t *testing.T) {
	earlier := map[string]string{"out.json": "yesterday's", "added.json": "[\n]\n", "added.csv": "sku\r\n"}
	killtest.Repeat(t, 12, func(c *killtest.Crawl) {
		for name, content := range earlier {
			if err := os.WriteFile(c.Path(name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		c.AfterKill = func() {
			for name, content := range earlier {
				if now, _ := os.ReadFile(c.Path(name)); string(now) != content {
					c.Site.Check(t, killtest.Read(t, c.Path(name)))
				}
			}
		}
		c.KillUntilDone("-s", "JOBDIR=job", "-s", "JOB_KEEP_ITEMS=1", "-O", "out.json", "-o", "added.json", "-o", "added.csv")
		for name := range earlier {
			c.Site.Check(t, killtest.Read(t, c.Path(name)))
		}
	})
}

func TestKillsWhileTheJobIsTrimmed(t *testing.T) {
	killtest.Repeat(t, 8, func(c *killtest.Crawl) {
		c.KillUntilDone("-s", "JOBDIR=job", "-s", "JOB_KEEP_ITEMS=1", "-s", "JOB_KEEP_REQUESTS=1", "-O", "out.json", "-o", "out.csv.gz")
		items := len(killtest.Read(t, c.Path("out.json")))
		report := killtest.Start(t, c.Dir, nil, "job", "report", "job", "--json").Expect(0).Stdout()
		if n := strings.Count(strings.Join(strings.Fields(report), ""), fmt.Sprintf(`"filled":%d,"of":%[1]d,`, items)); n != 3 {
			t.Errorf("%d of 3 fields are filled in all %d items:\n%s", n, items, report)
		}
		c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
		c.Site.Check(t, killtest.Read(t, c.Path("out.csv.gz")))
	})
}
