package kafka_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/test/testenv"
	_ "github.com/skitter/skitter/plugin/kafka"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) { testenv.RunMostlyWaiting(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A broker is a fake cluster of one, on loopback.
type broker struct {
	*kfake.Cluster
	t    testing.TB
	addr string
}

func newBroker(t testing.TB, opts ...kfake.Opt) *broker {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second)}, opts...)...)
	must(t, err)
	t.Cleanup(cluster.Close)
	return &broker{cluster, t, cluster.ListenAddrs()[0]}
}

func (b *broker) url(rest string) string { return "kafka://" + b.addr + "/" + rest }

func (b *broker) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(b.addr), kgo.ProducerLinger(0))...)
	must(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *broker) send(topic string, messages ...string) {
	b.t.Helper()
	var records []*kgo.Record
	for _, message := range messages {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(message)})
	}
	must(b.t, b.client().ProduceSync(b.t.Context(), records...).FirstErr())
}

// size returns how many messages the topic has.
func (b *broker) size(topic string) (n int) {
	for _, partition := range b.PartitionInfos(topic) {
		n += int(partition.HighWatermark)
	}
	return n
}

// follow returns a function that waits for the topic's next message.
func (b *broker) follow(topic string) func() *kgo.Record {
	client := b.client(kgo.ConsumeTopics(topic))
	return func() *kgo.Record {
		b.t.Helper()
		ctx, cancel := context.WithTimeout(b.t.Context(), patience)
		defer cancel()
		fetches := client.PollRecords(ctx, 1)
		must(b.t, fetches.Err())
		return fetches.Records()[0]
	}
}

// values returns what the topic has, with one value for each key.
func (b *broker) values(topic string) map[string]string {
	b.t.Helper()
	next, values := b.follow(topic), map[string]string{}
	for range b.size(topic) {
		r := next()
		if earlier, again := values[string(r.Key)]; again && earlier != string(r.Value) {
			b.t.Errorf("the key %s is on both %s and %s", r.Key, earlier, r.Value)
		}
		values[string(r.Key)] = string(r.Value)
	}
	return values
}

// kcat runs a client that shares no code with ours.
func (b *broker) kcat(input string, args ...string) string {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Program(b.t, "kcat"), append([]string{"-q", "-b", b.addr}, args...)...)
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("kcat: %v: %s", err, &complaint)
	}
	return string(out)
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func serve(t testing.TB, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func echo(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<h1>%s</h1>", r.URL.RequestURI()) }

// An emitter is a spider whose one page gives the items.
type emitter struct{ items []any }

func (*emitter) Name() string                   { return "emitter" }
func (s *emitter) Start(c *skitter.Start) error { return c.Visit("data:,", s.Parse) }

func (s *emitter) Parse(p *skitter.Page) error {
	for _, item := range s.items {
		p.Emit(item)
	}
	return nil
}
