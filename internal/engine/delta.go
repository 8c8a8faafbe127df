package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

// The keys in the job's state under which pages that gave items are remembered.
const (
	deltaPage    = "skitter/delta/page/"    // and the page's hash: a deltaMark
	deltaListing = "skitter/delta/listing/" // and a callback, whose pages have given both items and links
	deltaSince   = "skitter/delta/since"    // the run of the last reset
)

// delta skips the pages that gave items in an earlier run. It is the engine's, not a
// middleware, since a page's mark must commit with its items once they have passed
// every pipeline, and name the request as it was before any redirect.
type delta struct {
	engine   *Engine
	expires  time.Duration
	forced   []string
	trusted  map[int]bool // by run
	reported sync.Map     // callbacks that were named in the log
}

type deltaMark struct {
	Run int   `json:"run"`
	At  int64 `json:"at"`
}

// newDelta returns nil if nothing is to be skipped.
func newDelta(e *Engine) (*delta, error) {
	s := e.Settings()
	if !s.Bool("DELTAFETCH_ENABLED") {
		return nil, nil
	}
	if !e.plan.Stored {
		return nil, errors.New("DELTAFETCH_ENABLED remembers pages in a stored job; set JOBDIR, and give --again each time")
	}
	d := &delta{engine: e, trusted: map[int]bool{}, expires: s.Duration("DELTAFETCH_EXPIRATION_SECS"), forced: s.Strings("DELTAFETCH_CALLBACKS")}
	for _, name := range d.forced {
		if known := e.binding.Callbacks(); !slices.Contains(known, name) {
			return nil, fmt.Errorf("DELTAFETCH_CALLBACKS: the spider has no callback %q; it has %q", name, known)
		}
	}
	return d, nil
}

// begin finds the runs whose marks hold. Those of a bad run do not, since its items
// were not published. Nor do those of a run that left items past its item limit.
func (d *delta) begin() error {
	if d == nil {
		return nil
	}
	e := d.engine
	if e.Settings().Bool("DELTAFETCH_RESET") {
		return e.store.Commit(&job.Commit{State: []skitter.StateChange{{Key: deltaSince, Value: []byte(strconv.Itoa(e.RunNumber()))}}})
	}
	var since int
	if _, err := d.load(deltaSince, &since); err != nil {
		return err
	}
	view, err := e.plan.OpenView()
	if err != nil {
		return err
	}
	defer view.Close()
	runs, err := view.Runs()
	for _, run := range runs {
		d.trusted[run.Number] = run.Number >= since && run.Ending().Over() && run.Error == "" && run.Withheld == 0
	}
	return err
}

func (d *delta) load(key string, value any) (found bool, err error) {
	data, err := d.engine.State(key)
	if data == nil {
		return false, err
	}
	return true, json.Unmarshal(data, value)
}

// deltaKey covers a request's data, so that each row that leads to one page counts.
func deltaKey(sent *skitter.Request) string {
	name := []byte(sent.DeltaKey)
	if sent.DeltaKey == "" {
		f := sent.Fingerprint()
		name = slices.Concat(f[:], sent.Data)
	}
	sum := sha256.Sum256(name)
	return deltaPage + hex.EncodeToString(sum[:16])
}

// concerns leaves out start requests, without which there would be no crawl.
func (d *delta) concerns(entry *job.Entry) bool {
	return d != nil && entry.Parent != 0 && entry.Refusal == nil && !entry.Request.DontSkip
}

func (d *delta) isForced(r *skitter.Request) bool {
	return r.DeltaKey != "" || slices.Contains(d.forced, r.CallbackName)
}

// skips returns the request's fate if it need not be downloaded. A mark that cannot
// be read only costs the download.
func (d *delta) skips(entry *job.Entry) *job.Outcome {
	if !d.concerns(entry) {
		return nil
	}
	e, r := d.engine, entry.Request
	var mark deltaMark
	_, _ = d.load(deltaKey(r), &mark)
	if !d.trusted[mark.Run] || d.expires > 0 && time.Since(time.Unix(mark.At, 0)) > d.expires {
		return nil
	}
	if isListing, _ := d.load(deltaListing+r.CallbackName, new(bool)); isListing && !d.isForced(r) {
		if _, again := d.reported.LoadOrStore(r.CallbackName, true); !again {
			e.Logger().Info("pages that give both items and links are not skipped, unless DELTAFETCH_CALLBACKS names them", "callback", r.CallbackName)
		}
		return nil
	}
	e.Stats().Inc("deltafetch/skipped", 1)
	return &job.Outcome{Fate: skitter.FateSkipped, Reason: fmt.Sprintf("it gave items in run %d", mark.Run)}
}

// mark adds to a page's commit what the next run needs to know of it. A page that
// lost an item is not marked, so that the item gets another chance, nor is one that
// set DontSkip while it was in hand.
func (d *delta) mark(entry *job.Entry, c *job.Commit, dontSkip bool) {
	if d == nil || c.Outcome.Fate != skitter.FateDone || len(c.Items) == 0 {
		return
	}
	if len(c.Links) > 0 {
		c.State = append(c.State, skitter.StateChange{Key: deltaListing + entry.Request.CallbackName, Value: []byte("true")})
	}
	if d.concerns(entry) && len(c.Drops) == 0 && !dontSkip {
		mark, _ := json.Marshal(deltaMark{Run: d.engine.RunNumber(), At: time.Now().Unix()}) // numbers always encode
		c.State = append(c.State, skitter.StateChange{Key: deltaKey(entry.Request), Value: mark})
		d.engine.Stats().Inc("deltafetch/stored", 1)
	}
}
