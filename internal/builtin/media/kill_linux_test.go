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
	"github.com/skitter/skitter/internal/test/killtest"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestKilledCrawlsLeaveWholeFilesAndNoLitter(t *testing.T) {
	store := t.TempDir()
	crawlThroughKills(t, config{"FILES_STORE": store, "IMAGES_STORE": store}, store, func(path string) []byte {
		content, _ := os.ReadFile(filepath.Join(store, path))
		return content
	})
	if all := contents(store); len(all) != 3*killedPages {
		t.Errorf("%d files", len(all))
	}
}

func TestKilledCrawlsLeaveWholeObjects(t *testing.T) {
	settings, temp := s3Settings(testenv.S3(t).URL), t.TempDir()
	testenv.Binary(t) // before TMPDIR changes
	t.Setenv("TMPDIR", temp)
	crawlThroughKills(t, settings, temp, remoteReader(t, settings))
}

const killedPages = 60

// crawlThroughKills kills each crawl but the last in the middle of a file.
func crawlThroughKills(t *testing.T, settings config, drafts string, get func(path string) []byte) {
	const pages, kills = killedPages, 6
	s, dir := newSite(t), t.TempDir()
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
		_, _ = w.Write(content[:len(content)/2])
		if countdown.Add(-1) == 0 {
			halfSent <- struct{}{}
			<-killed
		}
		_, _ = w.Write(content[len(content)/2:])
	})
	args := []string{"runspider", writeRules(t, dir, s.url+"/list", `
  list:
    follow: {css: a, to: page}
  page:
    fields:
      files: {css: a, type: file, all: true}
      images: {css: img, type: image, all: true}
`), "-o", "items.jsonl", "-s", "JOBDIR=job", "-s", `IMAGES_THUMBS={"small": [8, 8]}`, "-s", "CONCURRENT_REQUESTS=4"}
	args = append(args, asFlags(settings)...)
	check := func() (items []goods) {
		lines, _ := os.ReadFile(filepath.Join(dir, "items.jsonl"))
		items = decode[goods](t, lines[:bytes.LastIndexByte(lines, '\n')+1])
		for _, item := range items {
			f, image := item.Files[0], item.Images[0]
			if want := contentOf(filepath.Base(f.URL)); !bytes.Equal(get(f.Path), want) || f.Checksum != checksum(want) || checksum(get(image.Path)) != image.Checksum {
				t.Fatalf("%+v is cut", item)
			}
			decodeBytes(t, get(image.Thumbs["small"]))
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
		if left, _ := filepath.Glob(filepath.Join(drafts, ".skitter-*")); len(left) != 2 {
			t.Fatalf("after %d kills there are %q, want one for each pipeline", kill+1, left)
		}
	}
	if p := killtest.Start(t, dir, nil, args...); p.Wait() != 0 {
		t.Fatal(p.Stderr())
	}
	items, urls := check(), map[string]bool{}
	for _, item := range items {
		urls[item.Files[0].URL] = true
	}
	if left, _ := filepath.Glob(filepath.Join(drafts, ".skitter-*")); len(items) != pages || len(urls) != pages || left != nil {
		t.Errorf("%d items have %d files, and %q are left", len(items), len(urls), left)
	}
}

func asFlags(settings config) (args []string) {
	for name, value := range settings {
		args = append(args, "-s", fmt.Sprint(name, "=", value))
	}
	return args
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
			_, _ = w.Write(block)
		}
	})
	measure := func(b *testing.B, settings config) {
		dir := b.TempDir()
		args := []string{"runspider", writeRules(b, dir, s.url+"/page", " {page: {fields: {file: {css: a, type: file}}}}"), "-o", "-:jsonl", "-s", "FILES_EXPIRES=0"}
		args = append(args, asFlags(settings)...)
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
