package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/selector"
)

func TestScrapedTextStaysText(t *testing.T) {
	const text, link = `"'></title><u id=scraped>` + "\x1b\u202e", "javascript:void(0)"
	item, _ := json.Marshal(map[string]string{text: text})
	r := &Report{
		Spider: text, Args: map[string]string{text: text}, Error: text, Fates: map[skitter.Fate]int64{"done": 1},
		Hosts: []Host{{Name: text}}, Problems: []checks.Problem{{Kind: "failed", Message: text, URL: link}},
		Samples: []checks.Sample{{Type: text, URL: "https://shop.example/" + text, Item: item}},
		Checks: skitter.Checks{
			Baseline: &skitter.Baseline{}, Warnings: []string{text},
			Types:  []skitter.ItemType{{Name: text, Fields: []skitter.FillRate{{Field: text, Selector: text}}}},
			Alarms: []skitter.Alarm{{Type: text, Field: text, Selector: text, Suggestion: text, URL: link}, {Message: text}},
		},
	}
	var out strings.Builder
	if err := r.WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	page := selector.ParseHTML(out.String())
	if found := page.CSS(`#scraped, script, [src], link, a:not([href^="https://shop.example/"])`); found.Len() > 0 || strings.ContainsAny(out.String(), "\x1b\u202e") {
		t.Errorf("the page has %q, or a control character", found.GetAll())
	}
	if got := page.CSS(".sample dd").Text(); !strings.Contains(got, "<u id=scraped>") {
		t.Errorf("the sample shows %q", got)
	}
}

func TestAnEmptyRunHasNoNullList(t *testing.T) {
	var out strings.Builder
	r := New("shop", nil, job.NewRunRecord(1, job.Ending{}, nil, 0), nil, &checks.Record{})
	if err := r.WriteJSON(&out); err != nil || strings.Count(out.String(), "null") != 1 || !strings.Contains(out.String(), `"baseline": null`) {
		t.Errorf("%v: %s", err, &out)
	}
}
