package middleware_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

func TestWhatIsRetried(t *testing.T) {
	get, post := skitter.Request{}, skitter.Request{Method: "POST", Body: []byte("x")}
	with := func(r skitter.Request, o skitter.Options) skitter.Request { r.Options = o; return r }
	keyed := post
	keyed.Header = http.Header{"Idempotency-Key": {"1"}}
	cut := ok("short", "Content-Length: 100")
	for name, c := range map[string]struct {
		request  skitter.Request
		answer   http.HandlerFunc
		setting  string
		attempts int
		fates    string
	}{
		"500":               {get, reply(500, ""), "", 3, "http_error=1"},
		"404":               {get, reply(404, ""), "", 1, "http_error=1"},
		"404 if listed":     {get, reply(404, ""), "RETRY_HTTP_CODES=404", 3, "http_error=1"},
		"until it works":    {get, inTurn(hangUp, cut, ok("")), "", 3, "done=1"},
		"a cut body":        {get, cut, "", 3, "failed=1"},
		"a cut gzip stream": {get, ok(gzipped("a page of some length")[:20], "Content-Encoding: gzip"), "", 3, "failed=1"},
		"an accepted cut":   {get, cut, "DOWNLOAD_FAIL_ON_DATALOSS=false", 1, "done=1"},
		"turned off":        {get, reply(500, ""), "RETRY_ENABLED=false", 1, "http_error=1"},
		"component off":     {get, reply(500, ""), `DOWNLOADER_MIDDLEWARES={"retry": null}`, 1, "http_error=1"},
		"DontRetry":         {with(get, skitter.Options{DontRetry: true}), reply(500, ""), "", 1, "http_error=1"},
		"AllowStatus":       {with(get, skitter.Options{AllowStatus: []int{500}}), reply(500, ""), "", 1, "done=1"},
		"AllowAnyStatus":    {with(get, skitter.Options{AllowAnyStatus: true}), reply(500, ""), "", 3, "done=1"},
		"POST, 500":         {post, reply(500, ""), "", 1, "http_error=1"},
		"POST, lost":        {post, hangUp, "", 1, "failed=1"},
		"POST, 429":         {post, reply(429, ""), "", 3, "http_error=1"},
		"POST if listed":    {post, reply(500, ""), "RETRY_METHODS=get,post", 3, "http_error=1"},
		"POST with a key":   {keyed, hangUp, "", 3, "failed=1"},
		"POST, MaxRetries":  {with(post, skitter.Options{MaxRetries: 4}), reply(500, ""), "", 5, "http_error=1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, routes{"/": c.answer})
			c.request.URL = s.URL
			settings := []string{"ROBOTSTXT_OBEY=false"}
			if c.setting != "" {
				settings = append(settings, c.setting)
			}
			run(t, sending(&c.request), settings...).wantFates(c.fates)
			equal(t, "attempts", len(s.asked()), c.attempts)
		})
	}
}

func TestAPostThatWasNeverSentIsRetried(t *testing.T) {
	run(t, sending(&skitter.Request{Method: "POST", URL: "http://" + deadAddress(t)}), "ROBOTSTXT_OBEY=false").
		wantFates("failed=1").wantStats("retry/count=2", "retry/max_reached=1", "retry/reason_count/refused=2")
}

func TestRetriesBackOff(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": reply(500, "")})
	run(t, visiting(s.URL), "RETRY_BACKOFF_BASE=0.04", "RETRY_TIMES=3").wantFates("http_error=1")
	hits := s.asked("/")
	for i := range 3 {
		wantGaps(t, hits[i:i+2], 40*time.Millisecond<<i)
	}
}
