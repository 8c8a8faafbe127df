package network

import "testing"

func TestSilentHostsCannotUseUpTheOpenFiles(t *testing.T) {
	for files, want := range map[int]int{128: 0, 1024: 384, 2048: 896, 1 << 20: 896} {
		if got := silentAllowed(128, files); got != want {
			t.Errorf("with %d files, %d are allowed; want %d", files, got, want)
		}
	}
}
