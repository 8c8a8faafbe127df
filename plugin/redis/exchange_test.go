package redis_test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter/internal/testenv"
)

// loseReplies stands before a server, and cuts the connection in place of every third
// reply to a commit. It returns its URL.
func loseReplies(t *testing.T, server *testenv.Server, commits *atomic.Int64) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	relay := func(worker net.Conn) {
		defer worker.Close()
		redis, err := net.Dial("tcp", "127.0.0.1:"+server.Port())
		if err != nil {
			return
		}
		defer redis.Close()
		go func() {
			_, _ = io.Copy(redis, worker)
			redis.Close()
		}()
		for reply := make([]byte, 1<<20); ; {
			n, err := redis.Read(reply)
			if err != nil || bytes.Contains(reply[:n], []byte(`"items":[`)) && commits.Add(1)%3 == 0 {
				return
			}
			_, _ = worker.Write(reply[:n])
		}
	}
	go func() {
		for worker, err := listener.Accept(); err == nil; worker, err = listener.Accept() {
			go relay(worker)
		}
	}()
	return "redis://" + listener.Addr().String()
}

func TestALostReplyRepeatsNothing(t *testing.T) {
	t.Parallel()
	var commits atomic.Int64
	server, s := testenv.Redis(t), (&site{pages: 40}).start(t)
	f := newFleet(t, server, strings.Replace(pageRules, "key: [path]\n", "", 1), s.url, "-O", "out.jsonl", "-s", "CONCURRENT_REQUESTS=2")
	f.url = loseReplies(t, server, &commits) + "?job=j"
	f.start().Expect(0)
	equal(t, "replies were lost", commits.Load() > 10, true)
	equal(t, "items", len(f.lines("out.jsonl")), s.pages+1)
	equal(t, "requests", s.asked(), s.pages+1)
}
