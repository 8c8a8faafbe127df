package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/test/testenv"
)

// challenged visits ten pages of a site, and has each give its text as an item.
type challenged struct{ url string }

func (challenged) Name() string { return "challenged" }

func (s challenged) Start(c *skitter.Start) error {
	for i := range 10 {
		if err := c.Send(&skitter.Request{URL: fmt.Sprint(s.url, "/", i)}); err != nil {
			return err
		}
	}
	return nil
}

func (challenged) Parse(p *skitter.Page) error {
	if p.Rendered || p.Text() != "the page" {
		return fmt.Errorf("got %q", p.Text())
	}
	return nil
}

func TestRenderOnBlock(t *testing.T) {
	testenv.Chromium(t)
	for name, c := range map[string]struct {
		script, setting string
		robotsToo       bool
		fate            skitter.Fate
		loads           int64
	}{
		"a script sets the cookie": {script: `setTimeout(() => { document.cookie = "pass=" + 6*7; location.reload() }, 700)`, fate: "done", loads: 1},
		"the server sets it":       {script: `location = "/verify?back=" + location.pathname`, setting: "SESSION_POOL_SIZE=1", robotsToo: true, fate: "done", loads: 1},
		"it cannot be passed":      {script: `location = "/verify?wrong"`, setting: "RENDER_TIMEOUT=1s", fate: "blocked", loads: 2},
	} {
		t.Run(name, func(t *testing.T) {
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				switch back := r.FormValue("back"); {
				case back != "":
					http.SetCookie(w, &http.Cookie{Name: "pass", Value: "42"})
					http.Redirect(w, r, back, http.StatusFound)
				case r.Header.Get("Cookie") == "pass=42", r.URL.Path == "/verify", r.URL.Path == "/robots.txt" && !c.robotsToo:
					fmt.Fprint(w, "the page")
				default:
					w.WriteHeader(http.StatusForbidden)
					fmt.Fprintf(w, `<script>window._cf_chl_opt={}; %s</script>`, c.script)
				}
			}))
			defer site.Close()
			var log strings.Builder
			opts := []crawl.Option{
				crawl.LogTo(&log), crawl.Set("RENDER_ON_BLOCK", true), crawl.Set("RETRY_BACKOFF_BASE", "1ms"), crawl.Set("BACKOFF_MAX_DELAY", "1ms"),
			}
			if name, value, ok := strings.Cut(c.setting, "="); ok {
				opts = append(opts, crawl.Set(name, value))
			}
			result, err := crawl.Run(t.Context(), challenged{site.URL}, opts...)
			if result == nil {
				t.Fatal(err)
			}
			if loads := result.Stats["blocked/render_count"]; result.Fates[c.fate] != 10 || fmt.Sprint(loads) != fmt.Sprint(c.loads) {
				t.Errorf("fates %v after %v loads\n%s", result.Fates, loads, &log)
			}
		})
	}
}
