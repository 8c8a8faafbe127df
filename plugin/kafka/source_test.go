package kafka_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/skitter/skitter/internal/test/killtest"
)

func echoProject(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "echo.yaml"), []byte("name: echo\nstart_urls: ['data:text/html,<h1>own']\npages:\n  page:\n    fields:\n      path: h1\n"), 0o600))
	return dir
}

func lines(path string) []string {
	text, _ := os.ReadFile(path) // it may not be there yet
	return slices.Sorted(strings.Lines(string(text)))
}

func TestEachMessageIsCrawledOnceDespiteKills(t *testing.T) {
	t.Parallel()
	b, site, dir := newBroker(t, kfake.SeedTopics(2, "urls")), serve(t, echo), echoProject(t)
	start := func() *killtest.Process {
		return killtest.Start(t, dir, nil, "runspider", "echo.yaml", "--keep-alive", "-s", "JOBDIR=job", "-s", "KAFKA_START_URL="+b.url("urls?session_timeout=1s"), "-o", "out.jsonl")
	}
	// The process dies as it commits offsets, which the broker takes every other time.
	var victim atomic.Pointer[killtest.Process]
	var commits atomic.Int64
	b.ControlKey(int16(kmsg.OffsetCommit), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		if p := victim.Load(); p != nil {
			p.Signal(os.Kill)
			if commits.Add(1)%2 == 0 {
				return nil, os.ErrClosed, true
			}
		}
		return nil, nil, false
	})
	want := []string{`{"path":"own"}` + "\n"}
	send := func(round int) {
		var messages []string
		for n := range 50 {
			path := fmt.Sprintf("/%d/%d", round, n/2) // a URL that is sent twice is crawled twice
			messages, want = append(messages, site+path), append(want, fmt.Sprintf("{\"path\":%q}\n", path))
		}
		b.kcat(strings.Join(messages, "\n"), "-P", "-t", "urls")
	}
	kills := killtest.Kills(t, 4)
	for round := range kills {
		send(round)
		victim.Store(start())
		victim.Load().Expect(-1)
	}
	victim.Store(nil)
	p, out := start(), filepath.Join(dir, "out.jsonl")
	send(kills)
	await(t, "the items", func() bool { return len(lines(out)) >= len(want) })
	p.Signal(syscall.SIGTERM)
	p.Expect(143)
	slices.Sort(want)
	if !slices.Equal(lines(out), want) {
		t.Errorf("%d items, want %d", len(lines(out)), len(want))
	}
}

func TestBadMessagesAreSetAside(t *testing.T) {
	t.Parallel()
	b, site, dir := newBroker(t, kfake.SeedTopics(1, "urls", "bad")), serve(t, echo), echoProject(t)
	bad := []string{"file://" + filepath.Join(dir, "echo.yaml"), `{"url": `, `{"uri": "x"}`, "", "\xff\x00"}
	b.send("urls", append(bad, `{"url": "`+site+`/search", "q": "tea"}`)...)
	p := killtest.Start(t, dir, nil, "runspider", "echo.yaml", "--keep-alive", "-s", "JOBDIR=job", "-s", "KAFKA_START_URL="+b.url("urls?rejects=bad"), "-o", "out.jsonl")
	next := b.follow("bad")
	for n, message := range bad {
		if r := next(); string(r.Value) != message || len(r.Headers[0].Value) == 0 || string(r.Headers[1].Value) != fmt.Sprint("kafka://urls/0/", n) {
			t.Errorf("%q, %s", r.Value, r.Headers)
		}
	}
	await(t, "the good one", func() bool {
		return slices.Contains(lines(filepath.Join(dir, "out.jsonl")), `{"path":"/search?q=tea"}`+"\n")
	})
	b.Close()
	await(t, "word of the lost broker", func() bool { return strings.Contains(p.Stderr(), "cannot be reached") })
	p.Signal(syscall.SIGTERM)
	p.Expect(143, "5 bad message")
	if why := killtest.Start(t, dir, nil, "job", "why", "job", "kafka://urls/0/1").Expect(0).Stdout(); !strings.Contains(why, "not valid JSON") {
		t.Error(why)
	}
}

func TestMessagesThatExpiredUnreadAreToldOf(t *testing.T) {
	t.Parallel()
	b, site, dir := newBroker(t, kfake.SeedTopics(1, "urls")), serve(t, echo), echoProject(t)
	crawlUpTo := func(path string) *killtest.Process {
		p := killtest.Start(t, dir, nil, "runspider", "echo.yaml", "--keep-alive", "-s", "JOBDIR=job", "-s", "KAFKA_START_URL="+b.url("urls"), "-o", "out.jsonl")
		await(t, path, func() bool {
			return slices.Contains(lines(filepath.Join(dir, "out.jsonl")), `{"path":"`+path+`"}`+"\n")
		})
		p.Signal(syscall.SIGTERM)
		return p
	}
	b.send("urls", site+"/first")
	if log := crawlUpTo("/first").Expect(143).Stderr(); strings.Contains(log, "no longer has") {
		t.Error(log)
	}
	b.send("urls", site+"/expired", site+"/last")
	must(t, b.DeleteRecords("urls", 0, 2))
	crawlUpTo("/last").Expect(143, "Kafka no longer has the next message", "partition=0")
}

func TestSourceIsChecked(t *testing.T) {
	t.Parallel()
	b, dir := newBroker(t), echoProject(t)
	run := func(args ...string) *killtest.Process {
		return killtest.Start(t, dir, nil, append([]string{"runspider", "echo.yaml", "-s", "KAFKA_START_URL=" + b.url("urls")}, args...)...)
	}
	run("-s", "JOBDIR=job").Expect(2, "needs --keep-alive")
	run("--keep-alive").Expect(2, "set JOBDIR or REDIS_URL")
	run("--keep-alive", "-s", "JOBDIR=job").Expect(3, `no topic "urls"`)
}
