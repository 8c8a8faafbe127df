package speed

import (
	"bytes"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

var wildHosts = flag.Int("hosts", 100, "how many hosts BenchmarkWild crawls; 10000 is a million pages")

// wildPages is the size of a sound host, so that all hosts have 100 pages on average.
const wildPages = 112

// A hostKind is how one of BenchmarkWild's hosts behaves.
type hostKind int

const (
	sound hostKind = iota
	trap
	dead
	blocking
)

// kindOf makes every tenth host a bad one, of each kind in turn.
func kindOf(host int) hostKind {
	if host%10 != 9 {
		return sound
	}
	return trap + hostKind(host/10%3)
}

func serveWild(w http.ResponseWriter, r *http.Request, host int) {
	w.Header().Set("Content-Type", "text/html")
	n, _ := strconv.Atoi(r.FormValue("n"))
	switch kind := kindOf(host); {
	case r.URL.Path == "/robots.txt":
		http.NotFound(w, r)
	case kind == blocking:
		w.Header().Set("Cf-Mitigated", "challenge")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<html><title>Just a moment...</title>")
	case kind == trap:
		fmt.Fprintf(w, `<html><p>Month %d<a href="/calendar?n=%d">next</a><a href="/calendar?n=%d">previous</a>`, n, n+1, n-1)
	default:
		fmt.Fprintf(w, `<html><h1>Page %d of host %d</h1><a href="/">Home</a>`, n, host)
		for child := 10*n + 1; child <= 10*n+10 && child < wildPages; child++ {
			fmt.Fprintf(w, `<a href="/page?n=%d">More</a>`, child)
		}
	}
}

// BenchmarkWild crawls many hosts with the default settings. A tenth of them are traps, dead
// or blocking. The crawl must end by itself, with every item, in under 400 MB.
func BenchmarkWild(b *testing.B) {
	const maxMegabytes = 400
	var requests atomic.Int64
	var urls strings.Builder
	hostAt, wantItems := map[string]int{}, 0
	var listeners []net.Listener
	for host := range *wildHosts {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.2.%d.%d:0", host/250, host%250+1))
		if err != nil {
			b.Fatal(err)
		}
		fmt.Fprintf(&urls, "- http://%s/\n", listener.Addr())
		if kindOf(host) == dead {
			listener.Close()
			continue
		}
		if kindOf(host) == sound {
			wantItems += wildPages
		}
		hostAt[listener.Addr().String()], listeners = host, append(listeners, listener)
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serveWild(w, r, hostAt[r.Host])
	})}
	defer server.Close()
	for _, listener := range listeners {
		go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	}
	rules := "name: wild\nkey: title\nstart_urls:\n" + urls.String() + "pages: {page: {follow: a, each: h1, fields: {title: {xpath: .}}}}\n"
	for b.Loop() {
		dir := b.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "spider.yaml"), []byte(rules), 0o600); err != nil {
			b.Fatal(err)
		}
		args := append([]string{"runspider", "spider.yaml", "-s", "JOBDIR=job", "-O", "items.jsonl"}, strings.Fields(*extraFlags)...)
		cmd := exec.Command(testenv.Binary(b), args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		summary := output[max(0, len(output)-3000):]
		if status := cmd.ProcessState.ExitCode(); status != 0 && status != 1 { // the lost hosts may make it a bad run
			b.Fatalf("%v\n%s", err, summary)
		}
		items, err := os.ReadFile(filepath.Join(dir, "items.jsonl"))
		if got := bytes.Count(items, []byte("\n")); got != wantItems {
			b.Errorf("%d items, want %d (%v)\n%s", got, wantItems, err, summary)
		}
		megabytes := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1000
		if megabytes >= maxMegabytes {
			b.Errorf("it took %.0f MB, want under %d", megabytes, maxMegabytes)
		}
		b.ReportMetric(megabytes, "peak-MB")
		b.ReportMetric(float64(requests.Swap(0)), "requests")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	}
}
