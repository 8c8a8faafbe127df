package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"time"

	"github.com/skitter/skitter/internal/server/records"
)

const (
	logPoll      = 250 * time.Millisecond
	logChunk     = 64 << 10
	keepAlive    = 15 * time.Second
	writeTimeout = 30 * time.Second // a reader that has stalled is let go
)

// A stream sends server-sent events, until a write fails.
type stream struct {
	w      http.ResponseWriter
	wrote  time.Time
	broken bool
}

func newStream(w http.ResponseWriter) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	s := &stream{w: w}
	s.write("retry: 1000\n\n")
	return s
}

func (s *stream) write(text string) {
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := io.WriteString(s.w, text)
	s.wrote, s.broken = time.Now(), s.broken || err != nil || control.Flush() != nil
	_ = control.SetWriteDeadline(time.Time{})
}

// send writes an event, whose data is JSON and so one line.
func (s *stream) send(event, id string, data any) {
	text, _ := json.Marshal(data)
	if id != "" {
		id = "id: " + id + "\n"
	}
	s.write(fmt.Sprintf("event: %s\n%sdata: %s\n\n", event, id, text))
}

// wait reports whether to go on, after a change or at most a while.
func (s *stream) wait(r *http.Request, changed <-chan struct{}, most time.Duration) bool {
	select {
	case <-changed:
	case <-time.After(most):
	case <-r.Context().Done():
		return false
	}
	if time.Since(s.wrote) >= keepAlive {
		s.write(":\n\n")
	}
	return !s.broken
}

func (a *API) events(w http.ResponseWriter, r *http.Request) error {
	since, changed := a.Records.Watch()
	for s := newStream(w); s.wait(r, changed, keepAlive); {
		var revision int64
		revision, changed = a.Records.Watch()
		runs, err := a.Records.Changed(since)
		since = revision
		if err != nil {
			break // the reader connects again
		}
		for _, run := range runs {
			s.send("run", "", run)
		}
	}
	return nil //nolint:nilerr // a stream that has begun can only end
}

func (a *API) runEvents(w http.ResponseWriter, r *http.Request, run records.Run) error {
	tail, err := number(r, "tail", logChunk, 0, math.MaxInt64)
	if err != nil {
		return err
	}
	log := &follower{path: a.Runs.LogFile(run)}
	if log.offset, err = strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64); err != nil {
		log.startNearEnd(tail)
	}
	var sent records.DetailedRun
	for s := newStream(w); ; {
		_, changed := a.Records.Watch()
		now, err := a.detailedRun(run.ID)
		over := err != nil || now.Status.Ended() && !now.Command.IsPending()
		for text := log.next(over); len(text) > 0 && !s.broken; text = log.next(over) {
			s.send("log", strconv.FormatInt(log.offset, 10), string(text))
		}
		if err == nil && !reflect.DeepEqual(now, sent) {
			s.send("run", "", now)
			sent = now
		}
		if over {
			s.send("end", "", now.Status)
			return nil
		}
		if !s.wait(r, changed, logPoll) {
			return nil
		}
	}
}

// A follower reads a log as it grows.
type follower struct {
	path   string
	offset int64
}

func (f *follower) startNearEnd(tail int64) {
	if info, err := os.Stat(f.path); err == nil && info.Size() > tail {
		f.offset = info.Size() - tail - 1
		start := f.offset
		f.offset = start + int64(bytes.IndexByte(f.next(true), '\n')) + 1
	}
}

// next returns the next whole lines, or at the end whatever is left.
func (f *follower) next(end bool) []byte {
	file, err := os.Open(f.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, f.offset, logChunk))
	if lines := bytes.LastIndexByte(text, '\n') + 1; lines > 0 || !end && len(text) < logChunk {
		text = text[:lines]
	}
	f.offset += int64(len(text))
	return text
}
