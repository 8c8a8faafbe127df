package project_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/project"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestPathsStartAtTheProjectFromAnywhere(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	write(t, filepath.Join(dir, "skitter.yaml"), "JOBDIR: jobs\nFEEDS:\n  out.csv: {fields: [a]}\n  s3://bucket/out.csv:\n")
	write(t, filepath.Join(dir, "a", "b", "file"), "")
	link := filepath.Join(dir, "link")
	if err := os.Symlink(filepath.Join(dir, "a", "b"), link); err != nil {
		t.Skip(err)
	}
	for here, want := range map[string]string{dir: "", filepath.Join(dir, "a"): "..", elsewhere: dir, link: dir} {
		t.Chdir(here)
		p, err := project.Open(dir)
		s := crawl.DefaultSettings()
		var feeds map[string]any
		if err := errors.Join(err, p.Apply(s), s.Decode("FEEDS", &feeds)); err != nil {
			t.Fatal(err)
		}
		_, remote := feeds["s3://bucket/out.csv"]
		if s.String("JOBDIR") != filepath.Join(want, "jobs") || s.String("HTTPCACHE_DIR") != filepath.Join(want, ".skitter/httpcache") ||
			len(feeds) != 2 || !remote || feeds[filepath.Join(want, "out.csv")] == nil {
			t.Errorf("from %s: %s, %s, %v", here, s.String("JOBDIR"), s.String("HTTPCACHE_DIR"), feeds)
		}
	}
}

func TestAnotherUsersProjectInASharedFolderIsRefused(t *testing.T) {
	shared := t.TempDir()
	write(t, filepath.Join(shared, "skitter.yaml"), "")
	write(t, filepath.Join(shared, "mine", "file"), "")
	if err := errors.Join(os.Chmod(shared, 0o777), os.Chown(filepath.Join(shared, "skitter.yaml"), 54321, -1)); err != nil {
		t.Skip("it takes root to give a file away:", err)
	}
	if _, err := project.Find(filepath.Join(shared, "mine")); err == nil || errors.Is(err, project.ErrNone) {
		t.Errorf("from below: %v", err)
	}
	if _, err := project.Find(shared); err != nil {
		t.Errorf("from its own folder: %v", err)
	}
}

func TestAnotherProgramDoesNotMakeAGoProject(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "main.go"), "package main\n\nimport \"github.com/skitter/skitter/crawl\"\n")
	if (&project.Project{Dir: dir}).IsGo() {
		t.Error("it would be run in place of skitter")
	}
}
