package feedtest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/settings"
)

// With returns options that have some settings, given as names and values.
func With(t testing.TB, pairs ...any) feed.Options {
	t.Helper()
	s := settings.New(feed.Settings()...)
	for i := 0; i < len(pairs); i += 2 {
		if err := s.Set(pairs[i].(string), pairs[i+1], settings.CommandLine); err != nil {
			t.Fatal(err)
		}
	}
	return feed.Options{Settings: s}
}

// WantRefusal checks that err is a refusal which says each of the phrases.
func WantRefusal(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, errkind.Invalid) {
		t.Errorf("got %v; want a refusal that says %q", err, phrases)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}

// CatchUp waits until the set has dealt with the job's items so far.
func (j *Job) CatchUp(t testing.TB, set *feed.Set) {
	t.Helper()
	for set.Notify(); set.Delivered() < j.lastID; {
		select {
		case err := <-set.Failed():
			t.Fatal(err)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Open starts feeds on the job, and closes them at the end of the test at the
// latest.
func (j *Job) Open(t testing.TB, opts feed.Options, feeds ...skitter.Feed) *feed.Set {
	t.Helper()
	set, err := feed.Open(t.Context(), feeds, j.Run, j, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = set.Close(t.Context(), feed.Outcome{}) })
	return set
}
