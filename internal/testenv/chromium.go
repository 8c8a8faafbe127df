package testenv

import (
	"testing"

	"github.com/skitter/skitter/internal/chromium"
)

// Chromium returns the path of a browser, and the flags that make it headless and
// keep it off the network. The caller adds a --user-data-dir.
func Chromium(t testing.TB) (path string, flags []string) {
	t.Helper()
	path, err := chromium.Find()
	if err != nil {
		Missing(t, "Debian's chromium")
	}
	return path, chromium.Flags()
}
