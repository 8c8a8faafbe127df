package testenv

import (
	"testing"

	"github.com/skitter/skitter/internal/web/chromium"
)

// Chromium returns the path of a browser, for [chromium.Start].
func Chromium(t testing.TB) string {
	t.Helper()
	path, err := chromium.Find()
	if err != nil {
		Missing(t, "Debian's chromium")
	}
	return path
}
