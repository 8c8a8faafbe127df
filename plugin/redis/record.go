package redis

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/job"
)

// The records in this file are the stored format, and are JSON. Their times are the
// server's, in milliseconds.

type runRecord struct {
	ending
	Number  int   `json:"number"`
	Started int64 `json:"started"`
	Updated int64 `json:"updated"`
	Version int64 `json:"version"` // rises with each commit

	FirstRequest int64 `json:"first_request"`
	LastRequest  int64 `json:"last_request"`
	FirstItem    int64 `json:"first_item"`
	LastItem     int64 `json:"last_item"`
	Limit        int64 `json:"limit"` // the last item that feeds may read, or 0
	Pending      int64 `json:"pending"`

	TrimmedItem     int64 `json:"trimmed_item"`
	TrimmedRequests bool  `json:"trimmed_requests"`
	Dropped         bool  `json:"dropped"`

	CountVersion int64 `json:"count_version"` // rises with each change to a session's count

	Counts  map[string]int64  `json:"counts"` // except those of cookie sessions
	Needs   map[string]int64  `json:"needs"`  // pending requests, by callback
	Roles   map[string]string `json:"roles"`  // their workers
	Owed    map[string]bool   `json:"owed"`   // feeds that have begun and not finished
	Session session           `json:"session"`
}

// A session lasts from when a worker joins an empty fleet until it is empty again.
type session struct {
	Began    int64   `json:"began"`
	LastItem int64   `json:"last_item"`
	Pages    int64   `json:"pages"`
	Failures int64   `json:"failures"`
	Barren   int64   `json:"barren"`
	Started  bool    `json:"started"`
	Answered bool    `json:"answered"`
	Drained  bool    `json:"drained"`
	Stop     *ending `json:"stop"`
}

type ending struct {
	Status job.Status `json:"status"`
	Reason string     `json:"reason,omitempty"`
	Error  string     `json:"error,omitempty"`
}

// readable returns the last item that is not past the limit.
func (r *runRecord) readable() int64 { return r.within(r.LastItem) }

func (r *runRecord) within(item int64) int64 {
	if r.Limit > 0 {
		return min(item, r.Limit)
	}
	return item
}

type member struct {
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Version string `json:"version,omitempty"` // of its spider
	Pages   int64  `json:"pages"`
	Ended   bool   `json:"ended,omitempty"`
	Joined  int64  `json:"joined,omitempty"`
	Heard   int64  `json:"heard,omitempty"`
	Name    string `json:"name,omitempty"`
	Leases  int64  `json:"leases,omitempty"`
}

type requestRecord struct {
	skitter.Request
	job.Bytes
	Parent     int64        `json:"parent,omitempty"`
	RefusedAs  skitter.Fate `json:"refused_as,omitempty"`
	RefusedFor string       `json:"refused_for,omitempty"`
}

// An attemptRecord is one line of a request's attempts.
type attemptRecord struct {
	At        int64              `json:"at,omitempty"`
	Kind      job.StepKind       `json:"kind"`
	URL       string             `json:"url"`
	Status    int                `json:"status,omitempty"`
	Reason    string             `json:"reason,omitempty"`
	Retries   int                `json:"retries,omitempty"`
	Redirects []skitter.Redirect `json:"redirects,omitempty"`
}

func attemptOf(s *job.Step) *attemptRecord {
	return &attemptRecord{Kind: s.Kind, URL: s.URL, Status: s.Status, Reason: s.Reason, Retries: s.Retries, Redirects: s.Redirects}
}

type fateRecord struct {
	At        int64        `json:"at,omitempty"`
	Fate      skitter.Fate `json:"fate"`
	Status    int          `json:"status,omitempty"`
	Reason    string       `json:"reason,omitempty"`
	Failed    bool         `json:"failed,omitempty"`
	FinalURL  string       `json:"final_url,omitempty"`
	FirstItem int64        `json:"first_item,omitempty"`
	Items     int          `json:"items,omitempty"`
	Drops     []job.Drop   `json:"drops,omitempty"`
}

// encode is for the records and inputs of this package, which are plain data.
func encode(value any) string {
	text, err := plainjson.Marshal(value) // escaping would change the spelling of a request's data
	if err != nil {
		panic(err)
	}
	return string(text)
}

func decode(text string, into any) error {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("the job is damaged: %w", err)
	}
	return nil
}

func decodeAttempts(lines string) (attempts []attemptRecord, err error) {
	for line := range bytes.Lines([]byte(lines)) {
		var a attemptRecord
		if err := decode(string(line), &a); err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
	}
	return attempts, nil
}

func timeOf(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).UTC() }

// milliseconds rounds up, so that no wait is cut short.
func milliseconds(d time.Duration) int64 { return max(0, (d + time.Millisecond - 1).Milliseconds()) }

func until(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return milliseconds(time.Until(t))
}
