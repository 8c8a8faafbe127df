package media_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/remote"
	_ "github.com/skitter/skitter/plugin/s3"
)

func wantRefused(t *testing.T, settings config, kind error, words string) {
	t.Helper()
	s := newSite(t)
	_, _, err := try[goods](t, s.emitting(filesAt("/a")), settings)
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") || s.count("") > 0 {
		t.Errorf("after %d requests: %v, want %v with %q", s.count(""), err, kind, words)
	}
}

func TestBadSettingsAreFoundBeforeTheFirstRequest(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	_ = os.WriteFile(file, nil, 0o600)
	for words, settings := range map[string]config{
		"cannot write in the folder": {"FILES_STORE": file},
		"not a directory":            {"IMAGES_STORE": file + "/below"},
		"FILES_STORE":                {"FILES_STORE": "s4://me:hunter2@bucket"},
		"set FILES_STORE":            {"ITEM_PIPELINES": `{"files": 1}`},
		"a width and a height":       {"IMAGES_THUMBS": `{"small": [50]}`},
		"{small: [50, 50]}":          {"IMAGES_THUMBS": `{"small": "50x50"}`},
		`"../up"`:                    {"IMAGES_THUMBS": `{"../up": [5, 5]}`},
	} {
		wantRefused(t, settings, crawl.ErrUsage, words)
	}
}

func TestAnItemIsNotLostForWantOfAStore(t *testing.T) {
	s, dir, job := newSite(t), filepath.Join(t.TempDir(), "store"), filepath.Join(t.TempDir(), "job")
	s.HandleFunc("/a", func(w http.ResponseWriter, _ *http.Request) {
		if s.count("/a") == 1 {
			os.RemoveAll(dir)
		}
		_, _ = io.WriteString(w, "content")
	})
	for _, store := range []string{"", dir} {
		items, result, err := try[goods](t, s.emitting(filesAt("/a")), config{"JOBDIR": job, "FILES_STORE": store})
		if !errors.Is(err, crawl.ErrSystem) || !strings.Contains(err.Error(), "FILES_STORE") || items != nil || result.Invalid > 0 {
			t.Fatalf("%v, %+v", err, result)
		}
	}
	stored(t, dir, run(t, s.emitting(filesAt("/a")), config{"JOBDIR": job, "FILES_STORE": dir})[0].Files[0])
}

func s3Settings(endpoint string) config {
	return config{
		"FILES_STORE": "s3://" + testenv.S3Bucket + "/media", "IMAGES_STORE": "s3://" + testenv.S3Bucket + "/media",
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": testenv.S3Key, "AWS_SECRET_ACCESS_KEY": testenv.S3Secret, "AWS_REGION_NAME": "us-east-1",
	}
}

// storeTwice crawls into a remote store, and again with nothing to download.
func storeTwice(t *testing.T, settings config) {
	s, large := newSite(t), bytes.Repeat([]byte("0123456789"), 2_000_000)
	s.serve("/large.bin", large)
	s.serve("/a.png", pngOf(100, 50))
	spider := s.emitting(goods{filesAt("/large.bin").Files, imagesAt("/a.png").Images})
	first := run(t, spider, settings)[0]
	settings["IMAGES_THUMBS"] = `{"small": [10, 10]}`
	second := run(t, spider, settings)[0]
	thumb := second.Images[0].Thumbs["small"]
	if second.Images[0].Thumbs = nil; !reflect.DeepEqual(first, second) || s.count("/large.bin")+s.count("/a.png") != 2 {
		t.Errorf("%+v, then %+v, with %v", first, second, s.hits)
	}
	get := remoteReader(t, settings)
	if !bytes.Equal(get(first.Files[0].Path), large) || first.Files[0].Checksum != checksum(large) ||
		checksum(get(first.Images[0].Path)) != first.Images[0].Checksum || decodeBytes(t, get(thumb)).Bounds().Dx() != 10 {
		t.Errorf("the store does not hold %+v", first)
	}
}

func remoteReader(t *testing.T, settings config) func(path string) []byte {
	all := crawl.DefaultSettings()
	_ = all.SetMap(settings, 0)
	store, prefix, err := remote.OpenStore(all.String("FILES_STORE"), all)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return func(path string) []byte {
		body, err := store.Get(t.Context(), prefix+path)
		if err != nil {
			t.Fatal(path, err)
		}
		defer body.Close()
		content, _ := io.ReadAll(body)
		return content
	}
}

func TestFTP(t *testing.T) {
	url := testenv.FTP(t, t.TempDir(), "").URL + "/media"
	storeTwice(t, config{"FILES_STORE": url, "IMAGES_STORE": url})
}

func TestS3(t *testing.T) {
	server, temp := testenv.S3(t), t.TempDir()
	job := filepath.Join(t.TempDir(), "job")
	t.Setenv("TMPDIR", temp)
	with := func(name, value string) config {
		settings := s3Settings(server.URL)
		settings[name] = value
		return settings
	}
	storeTwice(t, s3Settings(server.URL))
	wantRefused(t, with("AWS_SECRET_ACCESS_KEY", "hunter2"), crawl.ErrUsage, "AWS_SECRET_ACCESS_KEY")

	s := newSite(t)
	s.HandleFunc("/a", func(w http.ResponseWriter, _ *http.Request) {
		server.Crash()
		_, _ = io.WriteString(w, "content")
	})
	items, result, err := try[goods](t, s.emitting(filesAt("/a")), with("JOBDIR", job))
	if !errors.Is(err, crawl.ErrSystem) || !strings.Contains(err.Error(), "gave up after") || items != nil || result.Pending != 1 {
		t.Errorf("%v, %+v", err, result)
	}
	wantRefused(t, s3Settings(server.URL), crawl.ErrSystem, "FILES_STORE")
	if left := contents(temp); left != nil {
		t.Errorf("%q are left", left)
	}
}

func TestCrawlsShareAFolder(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.HandleFunc("/a", func(w http.ResponseWriter, _ *http.Request) {
		if _, _, err := try[goods](t, s.emitting(filesAt("/b")), config{"FILES_STORE": dir}); err != nil {
			t.Error(err)
		}
		_, _ = io.WriteString(w, "content")
	})
	stored(t, dir, run(t, s.emitting(filesAt("/a")), config{"FILES_STORE": dir})[0].Files[0])
	if len(contents(dir)) != 2 {
		t.Errorf("the store holds %q", contents(dir))
	}
}
