package crawl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/rules"
)

// nightsPerSite is lower under the race detector, which is there for the engine and not for the odds.
var nightsPerSite = map[bool]int{false: 10, true: 3}[testenv.Race]

// eachSite crawls generated sites for TEST_NIGHTS nights in all, or for one site of each style.
func eachSite(t *testing.T, seed uint64, crawlNights func(*testing.T, *nightlyCrawl)) (nights int) {
	nights, _ = strconv.Atoi(os.Getenv("TEST_NIGHTS"))
	nights = max(nights, nightsPerSite*len(siteStyles))
	for i := range nights / nightsPerSite {
		style := siteStyles[i%len(siteStyles)]
		t.Run(fmt.Sprintf("%s-%d", style.name, i), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			c := &nightlyCrawl{t: t, random: random, site: generateSite(random, style), dir: t.TempDir(), reported: map[string]string{}}
			c.site.base, c.site.elsewhere = serve(t, c.site), "http://elsewhere.invalid"
			c.hasJob = i/len(siteStyles)%4 != 3
			var err error
			c.file, err = rules.Parse("shop.yaml", []byte("name: shop\nkey: id"+strings.ReplaceAll(style.rules, "BASE", c.site.base)))
			must(t, err)
			crawlNights(t, c)
		})
	}
	return nights
}

// After each night, either the run is good and its output is right but for failures that it
// counts, or it is bad and the earlier output is untouched. No live item is ever gone.
func TestNoNightHarmsGoodData(t *testing.T) {
	faulty, bad := 0, 0
	nights := eachSite(t, 1, func(_ *testing.T, c *nightlyCrawl) {
		for night := range nightsPerSite {
			err := c.night(night > 0 && c.random.IntN(4) > 0)
			if len(c.site.hit) > 0 || c.site.priceClass != "price" {
				faulty++
			}
			if err != nil {
				bad++
			}
		}
	})
	t.Logf("%d nights, %d with faults, %d bad", nights, faulty, bad)
	if bad == 0 {
		t.Error("no night was bad")
	}
}

func TestOrdinaryChurnRaisesNoAlarm(t *testing.T) {
	alarms := 0
	nights := eachSite(t, 2, func(t *testing.T, c *nightlyCrawl) {
		for range nightsPerSite {
			if err := c.night(false); err != nil {
				alarms++
				t.Logf("night %d: %v", c.site.night, err)
			}
		}
	})
	t.Logf("%d false alarms in %d nights", alarms, nights)
	if alarms*500 >= nights {
		t.Error("that is 1 in 500 or more")
	}
}

// A nightlyCrawl is a cron line for a generated site, and a reader of its change feed.
type nightlyCrawl struct {
	t      *testing.T
	random *rand.Rand
	site   *generatedSite
	file   *rules.File
	dir    string
	hasJob bool

	reported map[string]string // the prices by id, as the change feed has told them
}

func (c *nightlyCrawl) night(withFaults bool) error {
	s := c.site
	s.mu.Lock()
	s.night, s.faults, s.hit, s.priceClass = s.night+1, map[string]fault{}, nil, "price"
	s.churn(c.random)
	if withFaults {
		s.misbehave(c.random)
	}
	live := map[string]string{}
	for id, price := range s.prices {
		live[strconv.Itoa(id)] = strconv.Itoa(price)
	}
	s.mu.Unlock()

	items, changes := filepath.Join(c.dir, "items.jsonl"), filepath.Join(c.dir, "changes.jsonl")
	itemsBefore, changesBefore := contents(items), contents(changes)
	opts := []crawl.Option{
		crawl.Overwrite(items), crawl.LogTo(io.Discard), crawl.Set("ROBOTSTXT_OBEY", false), crawl.Set("RETRY_BACKOFF_BASE", 0), crawl.Set("HOST_OUTAGE_TIMEOUT", 0),
	}
	if c.hasJob {
		opts = append(opts, crawl.Set("JOBDIR", filepath.Join(c.dir, "job")), crawl.Again(), crawl.Set("CHANGES_FILE", changes))
	}
	if s.night%3 == 0 { // the sites are so small that one failure is over 1%, and that would hide the other rules
		opts = append(opts, crawl.Set("MAX_FAILED_SHARE", 0.3))
	}
	result, err := crawl.Run(c.t.Context(), c.file.Spider(), opts...)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil:
		c.checkItems(contents(items), live, result)
		if c.hasJob {
			c.checkChanges(contents(changes), live)
		}
	case !errors.Is(err, crawl.ErrSpider):
		c.t.Fatal(err)
	case s.night > 1 && (contents(items) != itemsBefore || contents(changes) != changesBefore):
		c.errorf("a bad run changed the earlier output: %v", err)
	}
	return err
}

func (c *nightlyCrawl) errorf(format string, args ...any) {
	c.t.Helper()
	s := c.site
	c.t.Errorf("night %d (framed %v, end %s, always on %v, faults %.200q): %s", s.night, s.framed, s.pastEnd, s.alwaysOn, strings.Join(s.hit, ", "), fmt.Sprintf(format, args...))
}

func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

type nightlyItem struct{ ID, Price string }

func (c *nightlyCrawl) checkItems(text string, live map[string]string, result *crawl.Result) {
	missing := maps.Clone(live)
	partial, _ := result.Stats["item_partial_count"].(int64)
	for line := range strings.Lines(text) {
		var item nightlyItem
		must(c.t, json.Unmarshal([]byte(line), &item))
		if item.Price == "" && partial > 0 {
			partial--
		} else if price, wanted := missing[item.ID]; !wanted || item.Price != price {
			c.errorf("a good run has the wrong item %s", line)
			return
		}
		delete(missing, item.ID)
	}
	counted := result.Invalid + int64(len(result.Checks.Warnings))
	for fate, n := range result.Fates {
		if fate != skitter.FateDone {
			counted += n
		}
	}
	if len(missing) > 0 && (counted == 0 || len(c.site.hit) == 0) {
		c.errorf("a good run lacks %d items, with the fates %v", len(missing), result.Fates)
	}
}

func (c *nightlyCrawl) checkChanges(text string, live map[string]string) {
	for line := range strings.Lines(text) {
		var change struct {
			Change string
			Item   nightlyItem
		}
		must(c.t, json.Unmarshal([]byte(line), &change))
		id := change.Item.ID
		_, isLive := live[id]
		was, isKnown := c.reported[id]
		if isKnown == (change.Change == "new") || isLive == (change.Change == "gone") || change.Change == "changed" && was == change.Item.Price {
			c.t.Fatalf("night %d, faults %.200q: a wrong change: %s", c.site.night, c.site.hit, line)
		}
		if c.reported[id] = change.Item.Price; change.Change == "gone" {
			delete(c.reported, id)
		}
	}
	if len(c.site.hit) == 0 && !maps.Equal(c.reported, live) {
		c.errorf("the changes add up to %d items, and the site has %d", len(c.reported), len(live))
	}
}
