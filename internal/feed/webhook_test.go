package feed_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

// A receiver answers with each of its statuses in turn, and then with 200.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	statuses []int
	accepted []string
}

func newReceiver(t *testing.T, statuses ...int) *receiver {
	r := &receiver{statuses: statuses}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		status := http.StatusOK
		if len(r.statuses) > 0 {
			status, r.statuses = r.statuses[0], r.statuses[1:]
		}
		switch status {
		case http.StatusOK:
			r.accepted = append(r.accepted, req.Header.Get("Authorization")+string(body))
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "1")
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

func TestWebhookPostsBatchesAndRetries(t *testing.T) {
	t.Parallel()
	r, job := newReceiver(t, 200, 503, 200, 429), feedtest.NewJob(`{"a":1}`, `{"a":2}`, `{"a":3}`)
	job.Run.Job = "J"
	began := time.Now()
	err := configured(job, feedtest.With(t, "FEED_RETRY_DELAY", "1ms", "FEEDS", `{"`+r.URL+`":{"batch_item_count":2,"headers":{"Authorization":"key "}}}`))
	const head = `key{"job":"J","run":1,"spider":"shop","items":[`
	want := head + "]}\n" +
		head + `{"id":"J:1:2","type":"item","item":{"a":1}},{"id":"J:1:4","type":"item","item":{"a":2}}]}` + "\n" +
		head + `{"id":"J:1:6","type":"item","item":{"a":3}}]}`
	if got := strings.Join(r.accepted, "\n"); err != nil || got != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
	if time.Since(began) < time.Second {
		t.Error("Retry-After was not waited for")
	}
}

func TestWebhookBodiesStayWithinAMiB(t *testing.T) {
	for length, requests := range map[int]int{1: 2, 2080: 2, 5000: 3} {
		r, job := newReceiver(t), feedtest.NewJob()
		for range 501 {
			job.Add("item", `{"a":"`+strings.Repeat("x", length)+`"}`)
		}
		job.MustDeliver(t, skitter.Feed{URI: r.URL})
		items := 0
		for _, body := range r.accepted {
			items += strings.Count(body, `"item":`)
			if len(body) > 1<<20 {
				t.Errorf("texts of %d: a body has %d bytes", length, len(body))
			}
		}
		if items != 501 || len(r.accepted) != 1+requests {
			t.Errorf("texts of %d: %d items in %d requests", length, items, len(r.accepted))
		}
	}
}

func TestWebhookThatFailsIsCaughtUp(t *testing.T) {
	r, job := newReceiver(t, 200, 200, 500, 500), feedtest.NewJob(`{"a":1}`, `{"a":2}`)
	f := skitter.Feed{URI: r.URL + "/s3cret?token=s3cret", BatchItemCount: 1}
	opts, log := logging(feedtest.With(t, "FEED_RETRY_DELAY", "1ms", "FEED_RETRY_TIMES", 1))
	err := job.Deliver(opts, good, f)
	if said := fmt.Sprint(err, log); errors.Is(err, errkind.Invalid) || !strings.Contains(said, "2 attempts: it answered 500") || strings.Contains(said, "s3cret") {
		t.Errorf("got %s", said)
	}
	job.MustDeliver(t, f)
	if got := strings.Join(r.accepted, ""); strings.Count(got, `{"a":1}`) != 1 || strings.Count(got, `{"a":2}`) != 1 {
		t.Errorf("the receiver has %s", got)
	}
}

func TestWebhookIsCheckedBeforeTheCrawl(t *testing.T) {
	open := func(f skitter.Feed) error {
		job := feedtest.NewJob()
		_, err := feed.Open(t.Context(), []skitter.Feed{f}, job.Run, job, feed.Options{})
		return err
	}
	for status, why := range map[int]string{302: "redirects", 401: "headers", 404: "address"} {
		feedtest.WantRefusal(t, open(skitter.Feed{URI: newReceiver(t, status).URL}), why)
	}
	r := newReceiver(t)
	feedtest.WantRefusal(t, open(skitter.Feed{URI: r.URL, Headers: map[string]string{"A": "b\r\nC: d"}}), "line break")
	r.Close()
	if err := open(skitter.Feed{URI: r.URL}); err == nil || errors.Is(err, errkind.Invalid) {
		t.Errorf("an unreachable webhook gave %v", err)
	}
}

type sinkFunc func(context.Context, skitter.FeedBatch) error

func (f sinkFunc) Write(ctx context.Context, batch skitter.FeedBatch) error { return f(ctx, batch) }

func TestAUsersSink(t *testing.T) {
	job := feedtest.NewJob(`{"a":1}`, `{"a":2}`)
	ctx, giveUp := context.WithCancel(t.Context())
	stuck := job.Open(t, feed.Options{}, skitter.Feed{URI: "mine", Sink: sinkFunc(func(ctx context.Context, _ skitter.FeedBatch) error {
		giveUp()
		<-ctx.Done()
		return ctx.Err()
	})})
	if err := stuck.Close(ctx, good); !errors.Is(err, context.Canceled) {
		t.Errorf("giving up on a sink gave %v", err)
	}

	var got []string
	f := skitter.Feed{URI: "mine", Filter: func(item skitter.FeedItem) bool { return item.ID > 2 }}
	f.Sink = sinkFunc(func(_ context.Context, batch skitter.FeedBatch) error {
		for _, item := range batch.Items {
			got = append(got, string(item.JSON))
		}
		return nil
	})
	job.MustDeliver(t, f)
	job.MustDeliver(t, f)
	if fmt.Sprint(got) != `[{"a":2}]` {
		t.Errorf("the sink got %s", got)
	}
}
