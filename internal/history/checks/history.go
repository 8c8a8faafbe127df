package checks

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/job"
)

// A history is where the runs of one spider, with one set of arguments, leave what later
// runs are compared with. That is in the job, and also in a folder for jobs that are new.
type history struct {
	job   Store  // or nil
	depth int    // DEPTH_LIMIT: a shallow crawl finds fewer items, and is compared with its like
	file  string // without its extension; or empty
	// isDefault says that nobody named the folder, so one that is read-only only gets a warning.
	isDefault bool
	warn      func(error)
}

// An entry is one of the things in a history. Each is JSON with a format.
type entry struct{ cursor, extension string }

var (
	baselineEntry = entry{"baseline", ".json"}
	mapEntry      = entry{"map", ".map.json"}
	latestEntry   = entry{"latest", ".latest.json"}
)

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func newHistory(run Run) history {
	h := history{depth: run.Settings.Int("DEPTH_LIMIT"), isDefault: run.Settings.String("CHECK_DIR") == ""}
	var once sync.Once
	h.warn = func(err error) {
		once.Do(func() {
			run.Logger.Warn("a run without this job will have nothing to be compared with; set CHECK_DIR to a folder that can be written", "error", err)
		})
	}
	if run.Stored {
		h.job = run.Store
	}
	if run.Dir != "" {
		identity, _ := json.Marshal([]any{run.Spider, run.Args, run.Config.Input, h.depth}) // text and a number
		sum := sha256.Sum256(identity)
		h.file = filepath.Join(run.Dir, fmt.Sprintf("%.60s-%x", unsafeInName.ReplaceAllString(run.Spider, "_"), sum[:8]))
	}
	return h
}

// exists reports whether there is anywhere to keep an entry.
func (h history) exists() bool { return h.job != nil || h.file != "" }

func (h history) cursor(e entry) string { return fmt.Sprintf("checks:%s:%d", e.cursor, h.depth) }

// load leaves into as it is if there is no such entry.
func (h history) load(e entry, into any) error {
	if h.job != nil {
		data, err := h.job.Cursor(h.cursor(e))
		if err != nil {
			return err
		}
		if data != nil {
			return decode(data, into, "the job's record of its last good run")
		}
	}
	if h.file == "" {
		return nil
	}
	data, err := os.ReadFile(h.file + e.extension)
	if errors.Is(err, fs.ErrNotExist) || h.isDefault && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)) {
		return nil
	}
	if err == nil {
		err = decode(data, into, h.file+e.extension)
	}
	if err != nil {
		return job.Refusef("%v; without that file, the next good run is the baseline", err)
	}
	return nil
}

func (h history) save(e entry, value any) error {
	data, err := json.Marshal(value)
	if err == nil && h.job != nil {
		err = h.job.SetCursor(h.cursor(e), data)
	}
	if err != nil || h.file == "" {
		return err
	}
	if b, ok := value.(*baseline); ok {
		forOtherJobs := *b
		forOtherJobs.Run = 0
		data, _ = json.Marshal(forOtherJobs) // it was encoded just now
	}
	err = replaceFile(h.file+e.extension, data)
	if h.isDefault && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		h.warn(err)
	} else if err != nil {
		return fmt.Errorf("keeping this run for the next to be compared with, in CHECK_DIR: %w", err)
	}
	return nil
}

func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), ".lock")) // two runs of a spider may end together
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return err
	}
	return disk.Replace(disk.OS{}, path, 0o600, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
