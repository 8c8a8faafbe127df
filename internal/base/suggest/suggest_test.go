package suggest

import "testing"

func TestNearest(t *testing.T) {
	names := []string{"product", "listing", "DOWNLOAD_DELAY", "css"}
	for typed, want := range map[string]string{
		"prodcut":        "product",
		"download_deley": "DOWNLOAD_DELAY",
		"cs":             "css",
		"xpath":          "",
		"":               "",
	} {
		if got := Nearest(typed, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", typed, got, want)
		}
	}
}
