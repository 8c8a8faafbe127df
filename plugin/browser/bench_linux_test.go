package browser_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/skitter/skitter"
)

// BenchmarkPages crawls b.N pages that each hold 100 rows, which a script builds
// from JSON or the server sends. Run it with -benchtime 1000x. It reports processor
// time and, for each quarter of the crawl, the median memory, both with the browser's.
func BenchmarkPages(b *testing.B) {
	rows := make([]string, 100)
	for i := range rows {
		rows[i] = fmt.Sprintf("product %d", i)
	}
	s := newSite(b, map[string]string{
		"/plain/": "<li>" + strings.Join(rows, "<li>"), "/rendered/": add + `<script src=/app.js></script>`,
		"/app.js": `fetch("/rows.json").then((r) => r.json()).then((rows) => rows.forEach(add))`, "/rows.json": `["` + strings.Join(rows, `","`) + `"]`,
	})
	for _, kind := range []string{"plain", "rendered"} {
		b.Run(kind, func(b *testing.B) {
			tr := tripTo()
			for i := range b.N {
				r := &skitter.Request{URL: fmt.Sprint(s.URL, "/", kind, "/", i)}
				if kind == "rendered" {
					r.Render = &skitter.Render{WaitFor: "li"}
				}
				tr.requests = append(tr.requests, r)
			}
			meter := &meter{browser: newOwnBrowser(b), ticks: map[int]int{}}
			b.Setenv("TMPDIR", meter.browser.dir)
			tr.parse = func(p *skitter.Page) error {
				equal(b, "rows", p.CSS("li").Len(), len(rows))
				meter.page(p.Rendered)
				return nil
			}
			before := ownTime()
			tr.run(b, set{"BROWSER_URL": ""})
			equal(b, "pages", meter.pages, b.N)
			meter.report(b, ownTime()-before)
		})
	}
}

type meter struct {
	browser ownBrowser

	mu      sync.Mutex
	pages   int
	samples []float64
	ticks   map[int]int // by process, with those of the children that it has buried
}

func (m *meter) page(rendered bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pages++
	if !rendered || m.pages%10 != 0 {
		return
	}
	pids := m.browser.processes("")
	m.samples = append(m.samples, memory(append(pids, os.Getpid())))
	renderers := m.browser.processes("--type=renderer") // their parent will count them
	for _, pid := range pids {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, after, _ := strings.Cut(string(text), ") ")
		if fields := strings.Fields(after); len(fields) > 14 && !slices.Contains(renderers, pid) {
			m.ticks[pid] = 0
			for _, field := range fields[11:15] {
				ticks, _ := strconv.Atoi(field)
				m.ticks[pid] += ticks
			}
		}
	}
}

func (m *meter) report(b *testing.B, milliseconds float64) {
	for _, ticks := range m.ticks {
		milliseconds += 10 * float64(ticks)
	}
	b.ReportMetric(milliseconds/float64(b.N), "cpu-ms/page")
	if size := len(m.samples) / 4; size > 0 {
		for i := range 4 {
			b.ReportMetric(slices.Sorted(slices.Values(m.samples[i*size:][:size]))[size/2], fmt.Sprintf("MiB-q%d", i+1))
		}
	}
}

func ownTime() (milliseconds float64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}
