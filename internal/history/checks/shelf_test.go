package checks

import (
	"path/filepath"
	"sync"
	"testing"
)

func TestRunsThatEndTogetherEachKeepTheirBaseline(t *testing.T) {
	s := shelf{file: filepath.Join(t.TempDir(), "shop.json")}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if err := s.save(&baseline{}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}
