package skitter_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestARenderedFingerprintCoversTheFragmentAndTheOptions(t *testing.T) {
	seen := map[skitter.Fingerprint]bool{}
	for _, r := range []*skitter.Request{
		{URL: "http://a.test/"},
		{URL: "http://a.test/", Render: &skitter.Render{}},
		{URL: "http://a.test/#/next", Render: &skitter.Render{}},
		{URL: "http://a.test/", Render: &skitter.Render{WaitFor: "li"}},
		{URL: "http://a.test/", Render: &skitter.Render{Actions: []skitter.Action{{Click: "li"}}}},
	} {
		var stored skitter.Request
		if data, err := json.Marshal(r); err != nil || json.Unmarshal(data, &stored) != nil || stored.Fingerprint() != r.Fingerprint() {
			t.Errorf("%s does not survive being stored (%v)", data, err)
		}
		if seen[r.Fingerprint()] {
			t.Errorf("%s with %+v repeats a fingerprint", r.URL, r.Render)
		}
		seen[r.Fingerprint()] = true
	}
}

type renderedSpider struct{}

func (*renderedSpider) Name() string              { return "rendered" }
func (*renderedSpider) Parse(*skitter.Page) error { return nil }
func (*renderedSpider) Start(c *skitter.Start) error {
	return c.Visit("data:text/html,page", nil, skitter.WithRender(skitter.Render{}))
}

func TestRenderingWithoutThePluginNamesTheImport(t *testing.T) {
	for mode, class := range map[string]error{"asked": crawl.ErrSystem, "auto": crawl.ErrUsage} {
		_, err := crawl.Run(t.Context(), &renderedSpider{}, crawl.Set("RENDER", mode), crawl.LogTo(&strings.Builder{}))
		if !errors.Is(err, class) || !strings.Contains(err.Error(), `import _ "github.com/skitter/skitter/plugin/browser"`) {
			t.Errorf("RENDER=%s: %v", mode, err)
		}
	}
}
