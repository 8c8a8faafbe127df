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
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/job"
)

// A baseline is what is kept of the last good run. Its methods take nil for none.
type baseline struct {
	Format int `json:"format"`
	skitter.Baseline
	Types     []*baseType         `json:"types"`
	Samples   map[string][]Sample `json:"samples"`   // by type
	Unmatched []string            `json:"unmatched"` // rules that never matched
	Rows      baseRows            `json:"rows,omitempty"`
}

type baseType skitter.ItemType

func (b *baseline) typeNames() (names []string) {
	if b != nil {
		for _, t := range b.Types {
			names = append(names, t.Name)
		}
	}
	return names
}

func (b *baseline) itemType(name string) *baseType {
	if i := slices.Index(b.typeNames(), name); i >= 0 {
		return b.Types[i]
	}
	return nil
}

func (t *baseType) field(name string) *skitter.FillRate {
	if t != nil {
		if i := slices.IndexFunc(t.Fields, func(f skitter.FillRate) bool { return f.Field == name }); i >= 0 {
			return &t.Fields[i]
		}
	}
	return nil
}

// successor returns the baseline that a good run leaves. One that skipped pages
// says nothing of how many items there are, and of their fields only if it has enough.
func (r *Record) successor(run int, counts map[string]int64, limits thresholds, skipped bool) *baseline {
	next := &baseline{
		Format: version, Baseline: skitter.Baseline{Run: run, Finished: time.Now().UTC().Truncate(time.Second)},
		Samples: map[string][]Sample{}, Unmatched: namesIn(counts).unmatched,
	}
	types := r.Result(counts).Types
	next.Rows = r.nextRows(types, counts, limits, skipped)
	for _, now := range types {
		t, samples := new(baseType(now)), r.notesOn(now.Name).Samples
		t.Fields = slices.DeleteFunc(t.Fields, func(f skitter.FillRate) bool {
			return f.Filled == 0 && r.notesOn(t.Name).field(f.Field).Name == "" // only the old baseline knew of it
		})
		if was := r.Baseline.itemType(t.Name); skipped && was != nil {
			if t.Items < limits.minItems {
				t.Fields, samples = was.Fields, r.Baseline.Samples[t.Name]
			}
			t.Items = was.Items
		}
		if t.Items > 0 {
			next.Types, next.Samples[t.Name] = append(next.Types, t), samples
		}
	}
	return next
}

// A shelf is where the baselines of one spider with one set of arguments are kept:
// in the job, and in a folder for the jobs that have none yet.
type shelf struct {
	job  Store // or nil
	name string
	file string // or empty
}

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func newShelf(run Run) shelf {
	// A crawl that is kept shallow finds fewer items, and is compared with its like.
	depth := run.Settings.Int("DEPTH_LIMIT")
	s := shelf{name: fmt.Sprintf("checks:baseline:%d", depth)}
	if run.Stored {
		s.job = run.Store
	}
	if dir := run.Settings.String("CHECK_DIR"); dir != "" {
		identity, _ := json.Marshal([]any{run.Spider, run.Args, run.Input, depth}) // text and a number
		sum := sha256.Sum256(identity)
		s.file = filepath.Join(dir, fmt.Sprintf("%.60s-%x.json", unsafeInName.ReplaceAllString(run.Spider, "_"), sum[:8]))
	}
	return s
}

func (s shelf) load() (b *baseline, err error) {
	if s.job != nil {
		if data, err := s.job.Cursor(s.name); err != nil {
			return nil, err
		} else if data != nil {
			b = &baseline{}
			return b, decode(data, b, "the job's record of its last good run")
		}
	}
	if s.file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(s.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = decode(data, &b, s.file)
	}
	if err != nil {
		return nil, job.Refusef("%v; without that file, the next good run is the baseline", err)
	}
	return b, nil
}

func (s shelf) save(b *baseline) error {
	if s.job != nil {
		if err := put(s.job, s.name, b); err != nil {
			return err
		}
	}
	if s.file == "" {
		return nil
	}
	b.Run = 0 // which means nothing to another job
	err := os.MkdirAll(filepath.Dir(s.file), 0o700)
	if err == nil { // two runs of a spider may end together
		lock := flock.New(filepath.Join(filepath.Dir(s.file), ".lock"))
		defer lock.Close()
		err = lock.Lock()
	}
	if err == nil {
		err = disk.Replace(disk.OS{}, s.file, 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(b) })
	}
	if err != nil {
		return fmt.Errorf("keeping this run as the baseline, in CHECK_DIR: %w", err)
	}
	return nil
}

func put(store Store, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.SetCursor(name, data)
}
