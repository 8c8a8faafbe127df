package crawl_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/history/report"
)

// A market is a Go spider, and the site of its own that tests redesign.
type market struct {
	t         *testing.T
	base, job string
	products  atomic.Int64
	edits     atomic.Pointer[strings.Replacer]
	fromList  bool // items are read from the list
}

type ware struct {
	SKU   string  `json:"sku" css:".sku" skitter:"key,required"`
	Price float64 `json:"price" css:".price"`
	Stock int     `json:"stock" css:".stock"`
	Note  string  `json:"note,omitempty" css:".note"`
}

func newMarket(t *testing.T, products int64) *market {
	m := &market{t: t, job: filepath.Join(t.TempDir(), "job")}
	m.products.Store(products)
	m.redesign()
	product := func(n int64) string {
		return fmt.Sprintf(`<div class=ware><a href=/%d>more</a> <b class=sku>W-%[1]d</b> <i class=price>$%d.50</i> <u class=stock>0</u></div>`, n, 1000+n)
	}
	m.base = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var page strings.Builder
		for n := range m.products.Load() {
			if r.URL.Path == "/" || r.URL.Path == fmt.Sprint("/", n) {
				page.WriteString(product(n))
			}
		}
		_, _ = m.edits.Load().WriteString(w, page.String())
	}))
	return m
}

func (m *market) redesign(pairs ...string) { m.edits.Store(strings.NewReplacer(pairs...)) }

func (*market) Name() string                   { return "market" }
func (m *market) Start(c *skitter.Start) error { return c.Visit(m.base+"/", m.List) }

func (m *market) List(p *skitter.Page) error {
	if !m.fromList {
		p.Follow(p.CSS(".ware a"), m.Detail)
		p.Follow(p.CSS("a.next"), m.List)
		return nil
	}
	var wares []ware
	err := p.ScanFrom(p.CSS(".ware"), &wares)
	for _, w := range wares {
		p.Emit(w)
	}
	return err
}

func (m *market) Detail(p *skitter.Page) error {
	var w ware
	if err := p.Scan(&w); err != nil {
		return err
	}
	p.Emit(w)
	return nil
}

// crawl runs the job, and returns its alarms as "field→suggestion".
func (m *market) crawl(fails bool, opts ...crawl.Option) (*crawl.Result, []string) {
	m.t.Helper()
	result, err := crawl.Run(m.t.Context(), m, append([]crawl.Option{crawl.Set("JOBDIR", m.job), crawl.Set("ROBOTSTXT_OBEY", false)}, opts...)...)
	if fails != errors.Is(err, crawl.ErrSpider) || !fails && err != nil {
		m.t.Fatalf("got the error %v, want one: %t", err, fails)
	}
	var alarms []string
	for _, a := range result.Checks.Alarms {
		if a.Kind != skitter.AlarmFailedRequests {
			alarms = append(alarms, a.Field+"→"+a.Suggestion)
		}
	}
	return result, alarms
}

func rates(r *crawl.Result) (all []string) {
	for _, t := range r.Checks.Types {
		for _, f := range t.Fields {
			all = append(all, fmt.Sprintf("%s %d/%d", f.Field, f.Filled, f.Of))
		}
	}
	return all
}

func TestAZeroIsFilledOnlyIfThePageHasIt(t *testing.T) {
	m := newMarket(t, 12)
	m.redesign("<i class=price>$1003.50", "<i>")
	result, _ := m.crawl(false)
	same(t, "rates", rates(result), []string{"sku 12/12", "price 11/12", "stock 12/12", "note 0/12"})
	if w := result.Checks.Warnings; len(w) != 2 || !strings.Contains(w[1], "note (.note) never") || !strings.HasPrefix(w[0], "Follow at checks_test.go:") {
		t.Errorf("warnings: %q", w)
	}
}

func TestACollapseGetsASelector(t *testing.T) {
	for _, c := range []struct {
		old, want string
		fromList  bool
	}{{"price", "price→i.renamed", false}, {"sku", "sku→b.renamed", false}, {"price", "price→i.renamed", true}} {
		m := newMarket(t, 20)
		m.fromList = c.fromList
		m.crawl(false)
		m.redesign("class="+c.old, "class=renamed")
		for range 2 { // a bad run is no baseline
			_, alarms := m.crawl(true, crawl.Again())
			same(t, "alarms", alarms, []string{c.want})
		}
	}
}

func TestRetriedPagesCountOnce(t *testing.T) {
	m := newMarket(t, 20)
	m.crawl(false)
	m.redesign("class=sku", "")
	m.crawl(true, crawl.Again())
	m.redesign()
	result, _ := m.crawl(false, crawl.RetryFailed())
	same(t, "rates", rates(result), []string{"sku 20/20", "price 20/20", "stock 20/20", "note 0/20"})
}

func TestAFailedRunIsABadOneUntilItIsAccepted(t *testing.T) {
	m, dir := newMarket(t, 40), t.TempDir()
	changes := crawl.Set("CHANGES_FILE", filepath.Join(dir, "changes.jsonl"))
	atomicFeed := crawl.Append("sqlite:///" + filepath.Join(dir, "wares.db") + "?table=wares&atomic=true")
	m.crawl(false, changes)
	m.products.Store(5)
	for _, c := range []struct {
		option      crawl.Option
		fails       bool
		gone, taken int
	}{{crawl.Again(), true, 0, 0}, {crawl.Args(nil), true, 0, 0}, {crawl.Accept(), false, 35, 5}} {
		result, alarms := m.crawl(c.fails, c.option, changes, atomicFeed)
		same(t, "alarms", alarms, []string{"→"})
		gone, _ := result.Stats["changes/gone"].(int64)
		same(t, "run, gone and rows", []int{result.Run, int(gone), rowsIn(t, filepath.Join(dir, "wares.db"))}, []int{2, c.gone, c.taken})
	}
	_, alarms := m.crawl(false, crawl.Again())
	same(t, "alarms after accepting", alarms, nil)
}

func TestANewRunCanBeAccepted(t *testing.T) {
	m := newMarket(t, 20)
	m.crawl(false)
	m.redesign("class=price", "")
	if result, alarms := m.crawl(false, crawl.Again(), crawl.Accept()); !result.Checks.Accepted || len(alarms) != 1 {
		t.Errorf("got %+v", result.Checks)
	}
	m.crawl(false, crawl.Again())
}

func TestAPartOfARunRaisesNoAlarmAboutCounts(t *testing.T) {
	m, delta := newMarket(t, 40), crawl.Set("DELTAFETCH_ENABLED", true)
	m.crawl(false, delta)
	m.products.Store(43)
	m.redesign("class=price", "")
	if result, _ := m.crawl(false, crawl.Again(), delta); result.Items != 3 {
		t.Fatalf("%d items", result.Items)
	}
	m.crawl(false, crawl.Again(), crawl.Set("CLOSESPIDER_PAGECOUNT", 8))
	m.crawl(true, crawl.Set("CLOSESPIDER_PAGECOUNT", 12)) // enough to see that a field has vanished
	// Neither has weakened the baseline, and the run's three processes count as one.
	result, alarms := m.crawl(true)
	same(t, "alarms", alarms, []string{"price→div.ware i"})
	same(t, "rates", rates(result), []string{"sku 43/43", "price 0/43", "stock 43/43", "note 0/43"})
	if was := *result.Checks.Types[0].Was; was != 40 {
		t.Errorf("the baseline has %d items", was)
	}
}

func TestAReportCoversEveryProcessOfItsRun(t *testing.T) {
	m, path := newMarket(t, 30), filepath.Join(t.TempDir(), "%(name)s.json")
	m.redesign("<b class=sku>W-0<", "<b><", "<b class=sku>W-29<", "<b><")
	lenient, serial := crawl.Set("MAX_FAILED_SHARE", 1), crawl.Set("CONCURRENT_REQUESTS", 1)
	m.crawl(false, lenient, serial, crawl.Set("CLOSESPIDER_PAGECOUNT", 10))
	m.crawl(false, lenient, crawl.Set("REPORT_FILE", path))
	text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "market.json"))
	must(t, err)
	var r report.Report
	must(t, json.Unmarshal(text, &r))
	if len(r.Problems) != 1 || r.Problems[0].Count != 2 || r.Items != 28 || r.Timeline[len(r.Timeline)-1].Items != 28 || len(r.Samples) != 3 || r.Hosts[0].Requests != 31 {
		t.Errorf("got %s", text)
	}
}

func TestANewerBaselineIsRefused(t *testing.T) {
	m, dir := newMarket(t, 1), t.TempDir()
	run := func(ctx context.Context) error {
		_, err := crawl.Run(ctx, m, crawl.Set("CHECK_DIR", dir))
		return err
	}
	must(t, run(t.Context()))
	files, _ := filepath.Glob(filepath.Join(dir, "market-*.json"))
	must(t, os.WriteFile(files[0], []byte(`{"format":2,"types":7}`), 0o600))
	if err := run(t.Context()); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), "newer skitter") {
		t.Errorf("got %v", err)
	}
}

func rowsIn(t *testing.T, path string) (n int) {
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	if err := db.QueryRow(`SELECT count(*) FROM wares`).Scan(&n); err != nil && !strings.Contains(err.Error(), "no such table") {
		t.Fatal(err)
	}
	return n
}
