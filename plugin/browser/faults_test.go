package browser_test

import (
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// badOnce serves bad at /page the first time, and then a page that works.
func badOnce(t *testing.T, bad string) *site {
	s := newSite(t, nil)
	s.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		if s.hits("/page") == 1 {
			write(w, "", bad)
		} else {
			write(w, "", add+`<script>add("well")</script>`)
		}
	})
	return s
}

func TestAnEndlessScriptCostsARetry(t *testing.T) {
	t.Parallel()
	s := badOnce(t, `<script>for (;;) {}</script>`)
	tr := tripTo(rendered(s.URL+"/page", skitter.Render{Timeout: 3 * time.Second})).run(t, set{"RETRY_TIMES": 20})
	equal(t, "text", texts(tr.page(t), "li"), "well")
	equal(t, "retried", tr.stats.Int("retry/reason_count/browser") > 0, true)
}

func TestDialogsAndDownloadsCostNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/page": add + `<a id=blob download>Save</a><a id=file href=/report>Report</a><button onclick="add(confirm('Sure?'))">Ask</button><script>
			alert("Hello"); prompt("Name?"); onbeforeunload = (e) => e.preventDefault(); blob.href = URL.createObjectURL(new Blob(["x"]))</script>`,
	})
	s.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=report.html")
		write(w, "", "<li>report")
	})
	page := visit(t, s.URL+"/page", skitter.Render{Actions: []skitter.Action{{Click: "#blob"}, {Click: "#file"}, {Click: "button"}}})
	equal(t, "text", texts(page, "li"), "true")
	equal(t, "attempts", s.hits("/page"), 1)
}

func TestAWaitThatTimesOutNamesTheSelector(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": `<script src=/app.js></script>`, "/robots.txt": "User-agent: *\nDisallow: /app"})
	tr := tripTo(rendered(s.URL+"/page", skitter.Render{WaitFor: "div.price", Timeout: 3 * time.Second})).run(t, set{"RETRY_TIMES": 0})
	tr.ended(t, skitter.FateFailed, `waiting for "div.price": timed out after 3s`, "went without "+s.URL+"/app.js (forbidden by robots.txt)")
}

func TestMistakesAreNotRetried(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": `<p>text</p>`})
	for want, action := range map[string]skitter.Action{
		"not a valid selector": {Click: "p::text"}, "SyntaxError": {Evaluate: "1 +"}, "that <p> takes no text": {Fill: "p", With: "secret"},
	} {
		tr := tripTo(rendered(s.URL+"/page", skitter.Render{WaitFor: "p", Actions: []skitter.Action{action}})).run(t, nil)
		tr.ended(t, skitter.FateFailed, "action 1", want)
		equal(t, "the typed text in the log", strings.Contains(tr.log.String(), "secret"), false)
	}
	equal(t, "attempts", s.hits("/page"), 3)
}

func TestAPageThatGrowsTooLarge(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": add + `<script>add("x".repeat(20000))</script>`})
	tripTo(rendered(s.URL+"/page", skitter.Render{WaitFor: "li"})).run(t, set{"DOWNLOAD_MAXSIZE": 10000}).ended(t, skitter.FateTooLarge)
}

func TestAPageThatNeverRestsIsTakenWithAWarning(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": add + `<script>add("live"); fetch("/poll")</script>`})
	s.HandleFunc("/poll", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	tr := tripTo(rendered(s.URL+"/page", skitter.Render{Timeout: 4 * time.Second})).run(t, set{"RETRY_TIMES": 20})
	equal(t, "text", texts(tr.page(t), "li"), "live")
	contains(t, tr.log.String(), "never went quiet")
}

func TestDataThatFailsIsRetried(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": add + `<script>fetch("/data").then((r) => r.text()).then(add)</script>`})
	s.HandleFunc("/data", func(w http.ResponseWriter, _ *http.Request) {
		if s.hits("/data") == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		write(w, ".txt", "data")
	})
	equal(t, "text", texts(visit(t, s.URL+"/page", skitter.Render{}), "li"), "data")
}

func TestNoBrowserIsOneMessageAndLosesNothing(t *testing.T) {
	s := newSite(t, map[string]string{"/": add + `<script>add("well")</script>`})
	url, job := sharedBrowser(t), t.TempDir()
	requests := []*skitter.Request{rendered(s.URL+"/a", skitter.Render{}), rendered(s.URL+"/b", skitter.Render{})}
	t.Setenv("PATH", t.TempDir())
	for want, settings := range map[string]set{
		"apt install chromium": {"BROWSER_URL": ""},
		"set BROWSER_PATH":     {"BROWSER_URL": "", "BROWSER_PATH": filepath.Join(t.TempDir(), "absent")},
		"no browser at":        {"BROWSER_URL": "ws" + strings.TrimPrefix(s.URL, "http") + "/?token=secret"},
	} {
		settings["JOBDIR"] = job
		tr := tripTo(requests...).run(t, settings)
		if !errors.Is(tr.err, crawl.ErrSystem) || len(tr.fates) > 0 {
			t.Fatalf("error %v, fates %+v", tr.err, tr.fates)
		}
		told := tr.err.Error() + tr.log.String()
		equal(t, "mentions of "+want, strings.Count(told, want), 1)
		equal(t, "the token is told", strings.Contains(told, "secret"), false)
	}
	equal(t, "pages once there is one", len(tripTo(requests...).run(t, set{"JOBDIR": job, "BROWSER_URL": url}).pages), 2)
}

func TestBadSettings(t *testing.T) {
	for name, value := range (set{
		"RENDER_VIEWPORT": "wide", "BROWSER_TABS": 0, "BROWSER_URL": "localhost:9222", "RENDER_TIMEOUT": 0, "RENDER_ALLOWED_DOMAINS": "a b",
	}) {
		if _, err := crawl.New(tripTo(), crawl.Set(name, value)); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%v: %v", name, value, err)
		}
	}
}
