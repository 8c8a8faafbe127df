package kafka_test

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/test/killtest"
)

func deliver(t *testing.T, url string, items []any, opts ...crawl.Option) error {
	_, err := crawl.Run(t.Context(), &emitter{items}, append([]crawl.Option{crawl.Append(url), crawl.Logger(slog.New(slog.DiscardHandler))}, opts...)...)
	return err
}

var oneItem = []any{map[string]int{"n": 1}}

func TestFeedLosesNothingToKills(t *testing.T) {
	t.Parallel()
	killtest.Repeat(t, 8, func(c *killtest.Crawl) {
		b := newBroker(t, kfake.SeedTopics(3, "items"))
		c.KillUntilDone("-s", "JOBDIR=job", "-o", b.url("items"))
		byKey := map[string]killtest.Product{}
		for line := range strings.Lines(b.kcat("", "-C", "-e", "-t", "items", "-f", `%k %h %s\n`)) {
			key, value, ok := strings.Cut(line, " spider=shop,type=product ")
			if !ok {
				t.Fatalf("message %q", line)
			}
			byKey[key] = decode[killtest.Product](t, value)
		}
		c.Site.Check(t, slices.Collect(maps.Values(byKey)))
		t.Logf("%d kills, %d items, %d messages", c.Kills, len(byKey), b.size("items"))
	})
}

func TestFeedIsCheckedBeforeTheFirstRequest(t *testing.T) {
	t.Parallel()
	b, gone := newBroker(t, kfake.SeedTopics(1, "items"), kfake.AllowAutoTopicCreation()), newBroker(t)
	gone.Close()
	for url, want := range map[string]string{
		b.url("itmes"):                            `no topic "itmes"`,
		b.url(""):                                 "write kafka://HOST[:PORT]/TOPIC",
		b.url("items?tsl=true"):                   `no option "tsl"`,
		b.url("items?oversize=drop"):              "stop or trim",
		b.url("items?sasl=plain"):                 "needs a user",
		"kafka://me:hunter2@" + b.addr + "/items": "add sasl=plain",
		gone.url("items"):                         "no broker answered",
	} {
		err := deliver(t, url, oneItem, crawl.Set("KAFKA_TIMEOUT", 4), crawl.On(func(skitter.RequestScheduled) { t.Errorf("%s: a request was made", url) }))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || errors.Is(err, crawl.ErrUsage) == (url == gone.url("items")) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestTLSAndLogins(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		b := newBroker(t, kfake.SeedTopics(1, "items"), kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}), kfake.EnableSASL(), kfake.Superuser(mechanism, "me", "p@ss"))
		rest := "@" + b.addr + "/items?sasl=" + mechanism
		must(t, deliver(t, "kafka://me:p%40ss"+rest+"&ca="+ca, oneItem))
		must(t, deliver(t, "kafka://me"+rest+"&ca="+ca, oneItem, crawl.Set("KAFKA_PASSWORD", "p@ss")))
		if err := deliver(t, "kafka://me:hunter2"+rest+"&ca="+ca, oneItem, crawl.Set("KAFKA_TIMEOUT", 4)); err == nil || !strings.Contains(err.Error(), "login") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a wrong password: %v", err)
		}
		if err := deliver(t, "kafka://me:p%40ss"+rest+"&tls=true", oneItem); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), "ca=FILE") {
			t.Errorf("an unknown authority: %v", err)
		}
		if b.size("items") != 2 {
			t.Errorf("%s: %d messages", mechanism, b.size("items"))
		}
	}
}

func TestAnItemOverTheLimit(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	must(t, b.CreateTopic("items", 1, map[string]string{"max.message.bytes": "2000"}))
	noise := func(n int) (text string) {
		for range n {
			text += rand.Text()
		}
		return text
	}
	var items []any
	for n := range 40 { // each fits, but not all in one batch
		items = append(items, map[string]any{"n": n, "body": noise(10)})
	}
	items[30] = map[string]any{"n": 30, "body": noise(300), "more": noise(200)}
	job := crawl.Set("JOBDIR", t.TempDir())
	if err := deliver(t, b.url("items"), items, job); err == nil || !strings.Contains(err.Error(), ":1:31 has") || !strings.Contains(err.Error(), "max.message.bytes") {
		t.Fatalf("without oversize=trim: %v", err)
	}
	var log strings.Builder
	_, err := crawl.Run(t.Context(), &emitter{}, job, crawl.Append(b.url("items?oversize=trim")), crawl.LogTo(&log))
	must(t, err)
	values := slices.Collect(maps.Values(b.values("items")))
	if len(values) != 40 || !slices.Contains(values, `{"_omitted":["body","more"],"n":30}`) || strings.Count(log.String(), "too large for Kafka") != 2 {
		t.Errorf("%d items; log:\n%s", len(values), &log)
	}
}

func TestAnItemOfManyFieldsIsTrimmedInFewTries(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	must(t, b.CreateTopic("items", 1, map[string]string{"max.message.bytes": "3000"}))
	item := map[string]string{}
	for n := range 200 {
		item[fmt.Sprint(n)] = rand.Text() + rand.Text()
	}
	var log strings.Builder
	_, err := crawl.Run(t.Context(), &emitter{[]any{item}}, crawl.Append(b.url("items?oversize=trim")), crawl.LogTo(&log))
	must(t, err)
	got := decode[map[string]any](t, string(b.follow("items")().Value))
	kept, omitted, tries := len(got)-1, len(got["_omitted"].([]any)), strings.Count(log.String(), "too large for Kafka")
	if kept == 0 || kept+omitted != len(item) || tries > 40 {
		t.Errorf("%d fields kept and %d omitted, in %d tries", kept, omitted, tries)
	}
}

func TestABrokerThatDiesWithABatchInHand(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(1, "items"))
	b.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		return nil, errors.New("hang up"), true
	})
	err := deliver(t, b.url("items"), oneItem, crawl.Set("KAFKA_TIMEOUT", 2), crawl.Set("FEED_RETRY_TIMES", 0))
	if !errors.Is(err, crawl.ErrSystem) {
		t.Error(err)
	}
}

func TestCompressionIsChosenOrGivenUp(t *testing.T) {
	t.Parallel()
	const gzip = 1
	for options, want := range map[string]int16{"": 0, "?compression=gzip": gzip, "?compression=none": 0} {
		b := newBroker(t, kfake.SeedTopics(1, "items"))
		var stored atomic.Int32
		// Like Azure Event Hubs, this broker takes no codec but gzip.
		b.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
			b.KeepControl()
			request := r.(*kmsg.ProduceRequest)
			var batch kmsg.RecordBatch
			err := batch.ReadFrom(request.Topics[0].Partitions[0].Records)
			if codec := batch.Attributes & 7; codec <= gzip {
				stored.Store(int32(codec))
				return nil, err, false
			}
			response := request.ResponseKind().(*kmsg.ProduceResponse)
			response.Topics = []kmsg.ProduceResponseTopic{{
				Topic: request.Topics[0].Topic, TopicID: request.Topics[0].TopicID,
				Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.UnsupportedForMessageFormat.Code}},
			}}
			return response, nil, true
		})
		long := struct{ Text string }{strings.Repeat("lamp ", 100)}
		must(t, deliver(t, b.url("items"+options), []any{long, long, long}, crawl.Set("FEED_RETRY_TIMES", 0)))
		if b.size("items") != 3 || stored.Load() != int32(want) {
			t.Errorf("%q: %d messages, with codec %d", options, b.size("items"), stored.Load())
		}
	}
}
