package media_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/killtest"
	"github.com/skitter/skitter/internal/testenv"
)

func TestKilledCrawlsLeaveWholeFilesAndNoLitter(t *testing.T) {
	const pages, kills = 120, 8
	s, dir := newSite(t), t.TempDir()
	store := filepath.Join(dir, "store")
	contentOf := func(n string) []byte { return bytes.Repeat([]byte(n+"."), 50_000) }
	s.HandleFunc("/list", func(w http.ResponseWriter, _ *http.Request) {
		for n := range pages {
			fmt.Fprintf(w, "<a href=/page/%d></a>", n)
		}
	})
	s.HandleFunc("/page/{n}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<a href=/file/%s></a><img src=/image?%[1]s>", r.PathValue("n"))
	})
	s.serve("/image", pngOf(64, 64))
	var countdown atomic.Int32
	halfSent, killed := make(chan struct{}), make(chan struct{})
	s.HandleFunc("/file/{n}", func(w http.ResponseWriter, r *http.Request) {
		content := contentOf(r.PathValue("n"))
		w.Write(content[:len(content)/2])
		if countdown.Add(-1) == 0 {
			halfSent <- struct{}{}
			<-killed
		}
		w.Write(content[len(content)/2:])
	})
	args := []string{"runspider", writeRules(t, dir, s.url+"/list", `
  list:
    follow: {css: a, to: page}
  page:
    fields:
      files: {css: a, type: file, all: true}
      images: {css: img, type: image, all: true}
`), "-o", "items.jsonl", "-s", "JOBDIR=job", "-s", "FILES_STORE=store", "-s", "IMAGES_STORE=store", "-s", `IMAGES_THUMBS={"small": [8, 8]}`, "-s", "CONCURRENT_REQUESTS=4"}
	check := func() (items []goods) {
		lines, _ := os.ReadFile(filepath.Join(dir, "items.jsonl"))
		items = decode[goods](t, lines[:bytes.LastIndexByte(lines, '\n')+1])
		for _, item := range items {
			if f := item.Files[0]; !bytes.Equal(stored(t, store, f), contentOf(filepath.Base(f.URL))) {
				t.Fatalf("%+v is cut", f)
			}
			stored(t, store, item.Images[0].File)
			decodeJPEG(t, store, item.Images[0].Thumbs["small"])
		}
		return items
	}
	for kill := range kills {
		countdown.Store(int32(4 + kill))
		p := killtest.Start(t, dir, nil, args...)
		ended := make(chan int, 1)
		go func() { ended <- p.Wait() }()
		select {
		case <-halfSent:
		case status := <-ended:
			t.Fatalf("exit %d: %s", status, p.Stderr())
		}
		p.Signal(os.Kill)
		<-ended
		killed <- struct{}{}
		check()
		if left, _ := filepath.Glob(filepath.Join(store, ".skitter-*")); len(left) != 2 {
			t.Fatalf("after %d kills there are %q, want one for each pipeline", kill+1, left)
		}
	}
	if p := killtest.Start(t, dir, nil, args...); p.Wait() != 0 {
		t.Fatal(p.Stderr())
	}
	if items, all := check(), contents(store); len(items) != pages || len(all) != 3*pages {
		t.Errorf("%d items and %d files", len(items), len(all))
	}
}

// BenchmarkLargeFile reports the peak memory of the command as it stores 2 GiB.
func BenchmarkLargeFile(b *testing.B) {
	const size = 2 << 30
	s := newSite(b)
	s.serve("/page", []byte("<a href=/large.bin></a>"))
	s.HandleFunc("/large.bin", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(size))
		block := []byte(strings.Repeat("0123456789abcdef", 1<<16))
		for range size / len(block) {
			w.Write(block)
		}
	})
	measure := func(b *testing.B, settings config) {
		dir := b.TempDir()
		args := []string{"runspider", writeRules(b, dir, s.url+"/page", " {page: {fields: {file: {css: a, type: file}}}}"), "-o", "-:jsonl", "-s", "FILES_EXPIRES=0"}
		for name, value := range settings {
			args = append(args, "-s", fmt.Sprint(name, "=", value))
		}
		binary := testenv.Binary(b)
		for b.Loop() {
			cmd := exec.Command(binary, args...)
			cmd.Dir = dir
			out, err := cmd.Output()
			if items := decode[struct{ File skitter.File }](b, out); err != nil || items[0].File.Size != size {
				b.Fatalf("%s: %v", out, err)
			}
			peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
			b.ReportMetric(peak, "peak-MB")
			b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			if peak >= 100 {
				b.Errorf("it took %.0f MB", peak)
			}
		}
	}
	b.Run("disk", func(b *testing.B) { measure(b, config{"FILES_STORE": "store"}) })
	b.Run("s3", func(b *testing.B) { measure(b, s3Settings(testenv.S3(b).URL)) })
}
