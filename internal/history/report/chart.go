package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/history/checks"
)

// A chart is throughput over time, as SVG points in a box of 100 by 100.
type chart struct {
	Requests, Items string
	Top             string // the rate at the box's upper edge
}

// Chart returns nil if the run was too short for one.
func (v view) Chart() *chart {
	type step struct{ from, to, requests, items float64 }
	var steps []step
	var last checks.Point
	peak := 0.0
	for _, p := range v.Timeline {
		// A very short step would be all noise, so it joins the next.
		if seconds := p.Seconds - last.Seconds; seconds > v.Seconds/200 {
			s := step{last.Seconds, p.Seconds, float64(max(0, p.Requests-last.Requests)) / seconds, float64(max(0, p.Items-last.Items)) / seconds}
			steps, last, peak = append(steps, s), p, max(peak, s.requests, s.items)
		}
	}
	if len(steps) < 2 || peak == 0 {
		return nil
	}
	top := roundUp(peak)
	var requests, items strings.Builder
	for _, s := range steps {
		for _, at := range []float64{s.from, s.to} {
			fmt.Fprintf(&requests, "%.2f,%.2f ", 100*at/last.Seconds, 100-100*s.requests/top)
			fmt.Fprintf(&items, "%.2f,%.2f ", 100*at/last.Seconds, 100-100*s.items/top)
		}
	}
	c := &chart{Requests: requests.String(), Items: items.String(), Top: console.Number(int64(top))}
	if top < 1 {
		c.Top = strconv.FormatFloat(top, 'g', 1, 64)
	}
	return c
}

// roundUp keeps one significant digit.
func roundUp(n float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(n)))
	return math.Ceil(n/unit) * unit
}
