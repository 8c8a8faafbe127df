package records

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestACancelledQueueDoesNotHideTheRunsThatEnded(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "records.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	at := time.Now()
	err = s.AddRuns(
		Run{ID: "stopped", Status: Cancelled, Started: at, Ended: at},
		Run{ID: "refused", Status: SystemError, Ended: at},
		Run{ID: "unwanted", Status: Cancelled, Ended: at},
	)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := s.LastEnded(Filter{}, 2); err != nil || len(got) != 2 || got[0].ID != "refused" || got[1].ID != "stopped" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestListsOfRunsAreBoundedInBytes(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "records.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	large := Spec{Args: Texts{"list": strings.Repeat("x", maxPageBytes/2)}}
	if err := s.AddRuns(Run{ID: "a"}, Run{ID: "b", Spec: large}, Run{ID: "c", Spec: large}); err != nil {
		t.Fatal(err)
	}
	if page, more, err := s.Page(Filter{}, 10); err != nil || len(page) != 2 || !more {
		t.Errorf("the first page has %d runs, more is %v: %v", len(page), more, err)
	}
	if page, more, err := s.Page(Filter{Before: "b"}, 10); err != nil || len(page) != 1 || more {
		t.Errorf("the last page has %d runs, more is %v: %v", len(page), more, err)
	}
	if runs, err := s.Runs(Filter{Brief: true}, All); err != nil || len(runs) != 3 || len(runs[0].Args) != 0 {
		t.Errorf("%d brief runs: %v", len(runs), err)
	}
	if size, err := s.Bytes(Filter{}); err != nil || size < maxPageBytes {
		t.Errorf("%d bytes: %v", size, err)
	}
}
