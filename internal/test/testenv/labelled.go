package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Answers returns the right answers of a labelled set, by the id of each case.
func Answers[Answer any](t testing.TB, set string) (answers map[string]Answer) {
	t.Helper()
	packed, err := os.ReadFile(Cases(t, "labelled/"+set+"/answers.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&answers)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

// Pages returns the saved pages of a labelled set, by id. It needs the program xz.
func Pages(t testing.TB, set string) map[string]string {
	t.Helper()
	unpacked, err := exec.CommandContext(t.Context(), "xz", "-dc", Cases(t, "labelled/"+set+"/pages.tar.xz")).Output()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("xz is not installed")
	} else if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for archive := tar.NewReader(bytes.NewReader(unpacked)); ; {
		file, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return pages
		} else if err != nil {
			t.Fatal(err)
		}
		page, err := io.ReadAll(archive)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimSuffix(file.Name, ".html")] = string(page)
	}
}
