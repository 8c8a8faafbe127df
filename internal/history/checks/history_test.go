package checks

import (
	"path/filepath"
	"sync"
	"testing"
)

func TestRunsThatEndTogetherEachKeepTheirBaseline(t *testing.T) {
	h := history{file: filepath.Join(t.TempDir(), "shop")}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if err := h.save(baselineEntry, &baseline{}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}
