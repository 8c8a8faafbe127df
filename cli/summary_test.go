package cli

import (
	"strings"
	"testing"

	"github.com/skitter/skitter/crawl"
)

func TestTheSummaryCountsFiles(t *testing.T) {
	var text strings.Builder
	writeSummary(&text, &crawl.Result{Stats: map[string]any{"file_status_count/uptodate": int64(1200), "file_status_count/failed": int64(2)}}, nil, false)
	if !strings.Contains(text.String(), "files     1,200 up to date, 2 failed\n") {
		t.Error(text.String())
	}
}
