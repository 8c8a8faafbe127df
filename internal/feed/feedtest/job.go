// Package feedtest has a job in memory, for testing feeds and their plug-ins. Only tests
// import it.
package feedtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/format"
)

// Job is a durable job that implements [feed.Log].
type Job struct {
	Run feed.Run
	// OnSetCursor, if set, is called before and after each cursor is stored,
	// and its error is SetCursor's.
	OnSetCursor func() error

	mu      sync.Mutex
	items   []feed.Item
	lastID  int64
	cursors map[string][]byte
}

// NewJob returns a job in its first run, with items given as compact JSON.
func NewJob(items ...string) *Job {
	j := &Job{cursors: map[string][]byte{}, Run: feed.Run{
		Job: rand.Text(), Number: 1, Spider: "shop", Durable: true,
		Started: time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC),
	}}
	j.Add("item", items...)
	return j
}

// Add appends items of one type to the log. Their IDs have gaps, as real ones may.
func (j *Job) Add(itemType string, items ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, item := range items {
		j.lastID += 2
		j.items = append(j.items, feed.Item{ID: j.lastID, Type: itemType, Key: j.key(item), JSON: []byte(item)})
	}
}

// AddPartial appends items as an errback gives them.
func (j *Job) AddPartial(items ...string) {
	j.Add("item", items...)
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range items {
		j.items[len(j.items)-1-i].Partial = true
	}
}

// key returns those of an item's fields that Run.Key names.
func (j *Job) key(item string) string {
	var members []string
	for name, value := range format.Members([]byte(item)) {
		if slices.Contains(j.Run.Key, string(name)) {
			members = append(members, fmt.Sprintf("%q:%s", name, value))
		}
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}

// NewKeyedJob is NewJob for a spider whose key is one field.
func NewKeyedJob(key string, items ...string) *Job {
	j := NewJob()
	j.Run.Key = []string{key}
	j.Add("item", items...)
	return j
}

// Good is the outcome of a run that went well.
var Good = feed.Outcome{Finished: true, Good: true}

// Deliver opens feeds on the job's items and closes them, as a run that ends so.
func (j *Job) Deliver(opts feed.Options, outcome feed.Outcome, feeds ...skitter.Feed) error {
	set, err := feed.Open(context.Background(), feeds, j.Run, j, opts)
	if err != nil {
		return err
	}
	return set.Close(context.Background(), outcome)
}

// MustDeliver is Deliver for a good run that is not to fail.
func (j *Job) MustDeliver(t testing.TB, feeds ...skitter.Feed) {
	t.Helper()
	if err := j.Deliver(feed.Options{}, Good, feeds...); err != nil {
		t.Fatal(err)
	}
}

// Again starts the next run.
func (j *Job) Again(items ...string) {
	j.Run.Number++
	j.items = nil
	j.Add("item", items...)
}

// Items implements [feed.Log].
func (j *Job) Items(after int64, limit int) ([]feed.Item, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i, _ := slices.BinarySearchFunc(j.items, after+1, func(item feed.Item, id int64) int { return int(item.ID - id) })
	return slices.Clone(j.items[i:min(i+limit, len(j.items))]), nil
}

// Cursor implements [feed.Log].
func (j *Job) Cursor(name string) ([]byte, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return bytes.Clone(j.cursors[name]), nil
}

// SetCursor implements [feed.Log].
func (j *Job) SetCursor(name string, cursor []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	hook := j.OnSetCursor
	if hook == nil {
		hook = func() error { return nil }
	}
	if err := hook(); err != nil {
		return err
	}
	j.cursors[name] = bytes.Clone(cursor)
	return hook()
}
