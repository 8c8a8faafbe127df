package job_test

import (
	"path/filepath"
	"testing"

	"github.com/skitter/skitter/internal/job/jobtest"
)

func TestFolder(t *testing.T) {
	jobtest.Run(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "a job?#%20", "é") })
}

func TestTemporary(t *testing.T) { jobtest.RunTemporary(t) }
