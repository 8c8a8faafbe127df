// Package report describes one run, as JSON or as an HTML page that needs no other file.
//
// It only reads what the job stored. The page runs no script, and scraped text stays text in it.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/job"
)

const (
	version        = 1
	samplesPerType = 3
)

// A Report is one run. Its JSON is what users get, and no list in it is null.
type Report struct {
	Format int               `json:"format"`
	Spider string            `json:"spider"`
	Args   map[string]string `json:"args"`
	Run    int               `json:"run"`

	Status  job.Status `json:"status"`
	Reason  string     `json:"reason"`
	Error   string     `json:"error"`
	Started time.Time  `json:"started"`
	Seconds float64    `json:"seconds"` // of crawling, without the time between processes

	Items   int64                  `json:"items"`
	Invalid int64                  `json:"items_invalid"`
	Dropped int64                  `json:"items_dropped"`
	Pending int64                  `json:"pending"`
	Fates   map[skitter.Fate]int64 `json:"fates"`

	Checks   skitter.Checks   `json:"checks"`
	Timeline []checks.Point   `json:"timeline"`
	Hosts    []Host           `json:"hosts"`    // the busiest first
	Problems []checks.Problem `json:"problems"` // the commonest first
	Samples  []checks.Sample  `json:"samples"`
}

// A Host is what one host was asked, retries included.
type Host struct {
	Name      string `json:"name"`
	Requests  int64  `json:"requests"`
	Errors    int64  `json:"errors"`
	Bytes     int64  `json:"bytes"`
	LatencyMS int64  `json:"mean_latency_ms"`
}

// Read returns the report on a job's run, which need not have ended. Run 0 is the latest.
func Read(view job.View, run int) (*Report, error) {
	o, err := view.Status(run)
	if err != nil {
		return nil, err
	}
	record, err := checks.Load(view, o.Run.Number)
	if err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for key, value := range o.Run.Stats {
		counts[key], _ = value.(int64)
	}
	return New(o.Spider, o.Args, o.Run, counts, record), nil
}

// New returns the report on a run with these counts.
func New(spider string, args map[string]string, run job.RunRecord, counts map[string]int64, record *checks.Record) *Report {
	r := &Report{
		Format: version, Spider: spider, Args: args, Run: run.Number,
		Status: run.Status, Reason: run.Reason, Error: run.Error, Started: run.Started,
		Items: run.Items, Invalid: run.Invalid, Dropped: run.Dropped, Pending: run.Pending, Fates: run.Fates,
		Checks: record.Result(counts), Hosts: hostsIn(run.Stats), Samples: record.Samples(samplesPerType),
		Timeline: append([]checks.Point{}, record.Timeline...), Problems: append([]checks.Problem{}, record.Problems...),
	}
	if args == nil {
		r.Args = map[string]string{}
	}
	if n := len(r.Timeline); n > 0 {
		r.Seconds = r.Timeline[n-1].Seconds
	}
	return r
}

func hostsIn(stats map[string]any) []Host {
	hosts := []Host{}
	for key := range stats {
		prefix, isCount := strings.CutSuffix(key, "/request_count")
		name, isHost := strings.CutPrefix(prefix, "host/")
		figure := func(name string) int64 {
			n, _ := stats[prefix+"/"+name].(int64)
			return n
		}
		if requests := figure("request_count"); isCount && isHost && requests > 0 {
			hosts = append(hosts, Host{name, requests, figure("error_count"), figure("response_bytes"), figure("latency_ms_total") / requests})
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name)) })
	return hosts
}

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Save replaces the file at path: with JSON if its name ends in .json, else with
// HTML. The path "-" is JSON on stdout.
func (r *Report) Save(path string, stdout io.Writer) (err error) {
	switch {
	case path == "-":
		err = r.WriteJSON(stdout)
	case strings.EqualFold(filepath.Ext(path), ".json"):
		err = disk.WriteOutput(path, r.WriteJSON)
	default:
		err = disk.WriteOutput(path, r.WriteHTML)
	}
	if err != nil {
		return fmt.Errorf("writing the report to %s: %w", path, err)
	}
	return nil
}
