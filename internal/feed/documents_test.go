package feed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

var documentsFeed = skitter.Feed{URI: "docs/%(path)s.md", Overwrite: true}

func page(path, body string) string {
	return fmt.Sprintf(`{"url":%q,"markdown":%q}`, "https://a.example"+path, body)
}

// wantDocuments compares the Markdown files below the working folder, as "name=body". A suffix is written -#.
func wantDocuments(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, file := range regexp.MustCompile(`(?s)(\S+\.md)=---\n.*?---\n\n(\w+)`).FindAllStringSubmatch(listing(t, "."), -1) {
		got = append(got, regexp.MustCompile(`-[0-9a-f]{8}`).ReplaceAllString(file[1], "-#")+"="+file[2])
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

func TestDocumentsHaveSafeAndDistinctNames(t *testing.T) {
	t.Chdir(t.TempDir())
	job := feedtest.NewJob(
		page("/", "1"), page("/a.html", "2"), page("/A", "3"), page("/a/", "4"), page("/b?q=x/y", "5"), page("/%2e%2e/%2E%2E/c", "6"),
		page("/a.md/d", "7"), page("/nul", "8"), page("/"+strings.Repeat("é", 400), "9"), `{"path":"/../.git/e\\f\u0000","markdown":"10"}`,
	)
	want := "docs/A-#.md=3 docs/_.md=8 docs/__/__/c.md=6 docs/__/_git/e_f_.md=10 docs/a/index.md=4 docs/a.md=2 docs/b-q=x_y.md=5 docs/d-#.md=7 docs/index.md=1 docs/" + strings.Repeat("é", 75) + "-#.md=9"
	for range 2 { // a resumed run gives the same names
		job.MustDeliver(t, documentsFeed)
		wantDocuments(t, want)
	}
}

func TestDocumentsFollowNoLinkOutOfTheirFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	outside := t.TempDir()
	if err := os.Mkdir("docs", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside, "docs/a"); err != nil {
		t.Skip(err)
	}
	if err := feedtest.NewJob(page("/a/b", "1")).Deliver(feed.Options{}, good, documentsFeed); err == nil || listing(t, outside) != "" {
		t.Errorf("got %v, and outside the folder %q", err, listing(t, outside))
	}
}

func TestDocumentsChangeOnlyAfterAGoodRun(t *testing.T) {
	t.Chdir(t.TempDir())
	job := feedtest.NewJob(page("/a", "1"), page("/old/b", "2"))
	job.MustDeliver(t, documentsFeed)
	write(t, "docs/mine.md", "---\n---\n\nmine")

	job.Again(page("/a", "3"))
	if held := deliver(t, job, feed.Options{}, bad, documentsFeed); len(held) != 1 {
		t.Errorf("unpublished: %v", held)
	}
	wantDocuments(t, "docs/a.md=1 docs/mine.md=mine docs/old/b.md=2")
	deliver(t, job, feed.Options{}, atLimit, documentsFeed)
	wantDocuments(t, "docs/a.md=3 docs/mine.md=mine docs/old/b.md=2")
	job.MustDeliver(t, skitter.Feed{URI: documentsFeed.URI})
	wantDocuments(t, "docs/a.md=3 docs/mine.md=mine docs/old/b.md=2")
	job.MustDeliver(t, documentsFeed)
	wantDocuments(t, "docs/a.md=3 docs/mine.md=mine")

	held := deliver(t, temporaryJob(page("/a", "4")), feed.Options{}, bad, documentsFeed)
	if len(held) != 1 || read(t, held[0].Backup) != page("/a", "4")+"\n" {
		t.Errorf("unpublished: %v", held)
	}
}

func TestManifestFormat1(t *testing.T) {
	t.Chdir(t.TempDir())
	job := feedtest.NewJob(page("/a", "1"))
	job.MustDeliver(t, documentsFeed)
	names, _ := filepath.Glob("docs/.skitter-files-*.json")
	write(t, "docs/b.md", "---\n---\n\nold")
	write(t, names[0], `{"version": 1, "files": ["b.md"]}`)
	job.MustDeliver(t, documentsFeed)
	wantDocuments(t, "docs/a.md=1")

	write(t, names[0], `{"version": 2}`)
	if err := job.Deliver(feed.Options{}, good, documentsFeed); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestFrontMatterIsYAML(t *testing.T) {
	t.Chdir(t.TempDir())
	feedtest.NewJob(`{"title":"a: \"b\"\n---\n\u0085<c>","a b":[1,"no"],"none":null,"text":"T","markdown":"# T"}`).MustDeliver(t, skitter.Feed{URI: "one.md"})
	front, body, _ := strings.Cut(read(t, "one.md")[len("---\n"):], "\n---\n")
	var got map[string]any
	if err := yaml.Unmarshal([]byte(front), &got); err != nil || body != "\n# T\n" || fmt.Sprintf("%q", got["title"]) != `"a: \"b\"\n---\n\u0085<c>"` || fmt.Sprint(len(got), got["a b"]) != "2 [1 no]" {
		t.Errorf("got %q and %q, %v", got, body, err)
	}
}

func TestDocumentsRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	for uri, want := range map[string]string{
		"docs/%(path)s.md.gz":     "local folder",
		"docs/%(path)s/../../.md": "named like",
		"docs/%(path)s.md":        "has neither",
	} {
		if err := feedtest.NewJob(`{"a":1}`).Deliver(feed.Options{}, good, skitter.Feed{URI: uri}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", uri, err, want)
		}
	}
}
