package capped_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/base/capped"
)

func TestAStreamIsReadUpToItsLimit(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	if data, err := capped.Read(strings.NewReader(text), "-", 1<<20); err != nil || string(data) != text {
		t.Errorf("at the limit: %d bytes, %v", len(data), err)
	}
	if _, err := capped.Read(strings.NewReader(text+"x"), "-", 1<<20); err == nil || err.Error() != "- is larger than the limit of 1 MiB" {
		t.Errorf("past it: %v", err)
	}
}

func TestALargeCredentialIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "disk.img")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, capped.MaxCredential+1); err != nil {
		t.Fatal(err)
	}
	if _, err := capped.KeyPair(path, path); err == nil || !strings.Contains(err.Error(), "disk.img is larger than the limit of 16 MiB") {
		t.Error(err)
	}
}
