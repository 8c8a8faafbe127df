// Package changes tells how a run's items differ from those of the last good run.
//
// It compares with the known items: all that any good run has seen, and no later one has
// found gone. So an item whose page failed or was skipped in one run is not reported as
// gone then, nor as new when it is next seen.
//
// It reads the job through a view, and writes only the known items, which the job keeps
// among its cursors.
package changes

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash/maphash"
	"io"
	"slices"
	"strconv"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/internal/job"
)

const readAtOnce = 1000

// A Comparison is of one run with what its job knew before.
type Comparison struct {
	View  job.View
	Blobs Blobs
	Run   int
	// Complete says that the run saw all that it could, so that items may be gone.
	Complete bool
	Key      []string // the spider's, which holds across types of item
	Ignore   []string // fields that change without mattering
	// Doubts returns what a run's checks found to be missing for no known reason.
	Doubts func(run int) (Doubts, error)
}

// Doubts are the parts of a run that may have hidden items. No item that came by way of
// them is reported as gone.
type Doubts struct {
	Rows     []string // sources of a table
	Requests []int64  // sorted
}

// Counts say what a comparison found.
type Counts struct {
	New, Changed, Gone int64
	Unchanged          int64
	Unseen             int64 // missing, but not known to be gone
	Keyless            int64
}

type change struct {
	Change string                     `json:"change"`
	Key    json.RawMessage            `json:"key"`
	Item   json.RawMessage            `json:"item"`
	Fields []string                   `json:"fields,omitempty"`
	Was    map[string]json.RawMessage `json:"was,omitempty"`
}

// Write writes a JSON line for each change. Calling it again gives the same lines, because
// a run is merged into the known items only when a later run is compared.
func (c Comparison) Write(w io.Writer) (Counts, error) {
	known, err := c.catchUp()
	if err != nil {
		return Counts{}, err
	}
	r, err := c.read(c.Run)
	if err != nil {
		return Counts{}, err
	}
	d := &differ{Comparison: c, run: r, out: plainjson.NewEncoder(w)}
	if err := known.each(d.compare); err != nil {
		return d.Counts, err
	}
	err = c.eachItem(c.Run, d.addIfNew)
	return d.Counts, err
}

// catchUp brings the known items up to the last good run before this one.
func (c Comparison) catchUp() (*knownItems, error) {
	known, err := loadKnown(c.Blobs)
	if err != nil {
		return nil, err
	}
	runs, err := c.View.Runs()
	for _, run := range runs {
		whole := run.TrimmedItems == 0 && !run.TrimmedRequests
		if err == nil && run.Number > known.Run && run.Number < c.Run && run.Ending().Over() && run.Error == "" && whole {
			known, err = c.takeIn(known, run.Number, run.Status.Complete())
		}
	}
	return known, err
}

func (c Comparison) takeIn(old *knownItems, number int, complete bool) (*knownItems, error) {
	r, err := c.read(number)
	if err != nil {
		return nil, err
	}
	next := old.successor(number)
	err = old.each(func(e *entry) error {
		now, seen := r.items[e.ID]
		if seen && !now.partial || !seen && complete && r.pages.ruleOut(e.Source) {
			return nil
		}
		delete(r.items, e.ID)
		return next.add(e)
	})
	if err == nil {
		err = c.eachItem(number, func(item feed.Item) error {
			id := c.identify(item)
			if _, wanted := r.items[id]; !wanted {
				return nil
			}
			delete(r.items, id)
			return next.add(&entry{ID: id, Key: json.RawMessage(item.Key), Item: item.JSON, Source: r.pages.sourceOf(item.Request)})
		})
	}
	if err != nil {
		return nil, err
	}
	return next, next.seal(old)
}

// A run is an index of one run's items and pages.
type run struct {
	pages *pages
	items map[identity]indexed
	seed  maphash.Seed
}

type indexed struct {
	id      int64
	hash    uint64
	partial bool // it came from an errback, so a missing field is not a change
}

func (c Comparison) read(number int) (*run, error) {
	doubted, err := c.Doubts(number)
	if err != nil {
		return nil, err
	}
	p, err := readPages(c.View, number, doubted)
	if err != nil {
		return nil, err
	}
	r := &run{pages: p, items: map[identity]indexed{}, seed: maphash.MakeSeed()}
	return r, c.eachItem(number, func(item feed.Item) error {
		r.items[c.identify(item)] = indexed{item.ID, maphash.Bytes(r.seed, c.compared(item.JSON)), item.Partial}
		return nil
	})
}

func (c Comparison) eachItem(run int, visit func(feed.Item) error) error {
	for after := int64(0); ; {
		items, err := c.View.Items(run, after, readAtOnce)
		if err != nil || len(items) == 0 {
			return err
		}
		for _, item := range items {
			if err := visit(item); err != nil {
				return err
			}
			after = item.ID
		}
	}
}

type identity [2]uint64

// identify returns an item's identity: its key or, if it has none, its content.
func (c Comparison) identify(item feed.Item) identity {
	name := []byte(item.Key)
	if item.Key == "" {
		name = c.compared(item.JSON)
	} else if len(c.Key) == 0 || !bytes.HasPrefix(name, []byte("{"+strconv.Quote(c.Key[0])+":")) {
		name = append(name, item.Type...)
	}
	sum := sha256.Sum256(name)
	return identity{binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:])}
}

// compared returns the part of an item in which a change matters.
func (c Comparison) compared(item []byte) []byte {
	if len(c.Ignore) == 0 {
		return item
	}
	var kept []byte
	for name, value := range format.Members(item) {
		if !slices.Contains(c.Ignore, string(name)) {
			kept = append(append(strconv.AppendQuote(kept, string(name)), value...), ',')
		}
	}
	return kept
}
