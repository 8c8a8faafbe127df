package redis_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
)

func TestWhatIsRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	server, s := testenv.Redis(t), (&site{pages: 3}).start(t)
	f := newFleet(t, server, pageRules, s.url)
	for setting, words := range map[string]string{
		"REDIS_URL=127.0.0.1:" + server.Port():                   "write redis://",
		"REDIS_URL=" + server.URL + "?jobs=a":                    "did you mean",
		"REDIS_URL=" + server.URL + "/99":                        "DB index",
		"REDIS_URL=redis://me:s3cret@127.0.0.1:" + server.Port(): "refuses the login",
		"REDIS_URL=" + server.URL + "?job=%(name)s":              "%25",
		"JOB_LEASE_TIMEOUT=0.1":                                  "at least 1 second",
	} {
		if p := f.start("-s", setting).Expect(2, words); strings.Contains(p.Stderr(), "s3cret") {
			t.Errorf("the password is shown:\n%s", p.Stderr())
		}
	}
	f.start("-O", "spider.yaml/out.jsonl").Expect(2)
	server.Command(t, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	f.start().Expect(2, "evicts keys", "noeviction")
	f.start("-s", "REDIS_URL=", "-o", server.URL+"?key=items").Expect(2, "repeat items")
	server.Command(t, "CONFIG", "SET", "maxmemory-policy", "volatile-lru") // ElastiCache's default, under which the rest runs
	equal(t, "requests", s.asked(), 0)
	equal(t, "keys", server.Command(t, "DBSIZE"), "0")

	f.start("-s", "CLOSESPIDER_PAGECOUNT=1").Expect(0)
	f.write("spider.yaml", strings.Replace(pageRules, "  page:", "  other:", 1))
	f.start().Expect(2, `"page" (3)`)
	server.Command(t, "HSET", "skitter:{j}:job", "format", "99")
	f.start().Expect(2, "upgrade")
	f.job("status").Expect(2, "upgrade")
}

func TestALoginThatCannotSeeTheServersSetupIsToldSo(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.Redis(t), pageRules, (&site{pages: 3}).start(t).url, "-O", "out.jsonl")
	f.server.Command(t, "ACL", "SETUSER", "crawler", "on", ">pw", "~skitter:*", "+@all", "-@dangerous")
	f.url = strings.Replace(f.url, "//", "//crawler:pw@", 1)
	f.start().Expect(0, "allow it INFO")
	equal(t, "items", len(f.lines("out.jsonl")), 4)
	f.job("delete").Expect(0)
}

func TestAWorkerWaitsForTheServer(t *testing.T) {
	t.Parallel()
	server, s := testenv.Redis(t), (&site{pages: 3}).start(t)
	f := newFleet(t, server, pageRules, s.url)
	server.Crash()
	worker := f.start()
	f.await("a warning", func() bool { return strings.Contains(worker.Stderr(), "unreachable") })
	f.job("status").Expect(3, "connection refused")
	server.Start(t)
	worker.Expect(0, "Redis is back", "items     4")
}

func TestAFullServerLosesNothing(t *testing.T) {
	t.Parallel()
	server, s := testenv.Redis(t), (&site{pages: 100, latency: 20 * time.Millisecond}).start(t)
	f := newFleet(t, server, strings.Replace(pageRules, "key: [path]\n", "", 1), s.url, "-O", "out.jsonl", "-s", "CONCURRENT_REQUESTS=2")
	workers := f.together(2, s)
	f.await("a start", func() bool { return s.asked() > 10 })
	server.Command(t, "CONFIG", "SET", "maxmemory", "1")
	expectAll(workers, 3, "is full")
	equal(t, "status", f.status().Run.Status, "stopped")
	f.job("export", "-O", "part.jsonl").Expect(0)
	f.start("--keep-alive").Expect(3, "is full")
	server.Command(t, "CONFIG", "SET", "maxmemory", "0")
	f.start().Expect(0)
	equal(t, "items", len(f.lines("out.jsonl")), 101)
}

func TestTLSAndAPassword(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 3}).start(t)
	f := newFleet(t, &testenv.Server{}, pageRules, s.url)
	f.write("server.pem", loopbackCertificate(t))
	server := testenv.RedisTLS(t, f.path("server.pem"), "--requirepass", "p@ss")
	f.url = server.URL + "?job=j"
	f.start().Expect(2, "ca_file")
	f.url += "&ca_file=server.pem"
	f.start().Expect(2, "refuses the login")
	f.url = strings.Replace(f.url, "//", "//:p%40ss@", 1)
	f.start().Expect(0, "items     4")
	equal(t, "items", strings.Count(f.job("export").Expect(0).Stdout(), "\n"), 4)
}

func loopbackCertificate(t *testing.T) string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}
