package feed

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// A spool gathers the items of crawls that share a snapshot, since a crawl's
// log is gone when it ends. It is itself the log that the snapshot reads. It is
// temporary: after a crash each crawl fills it again from its job.
//
// Each item is two lines: a spooled, then the item's JSON.
type spool struct {
	mu       sync.Mutex
	file     tempFile
	size     int64
	outcome  Outcome
	snapshot *pump
}

type spooled struct {
	Type, Key string
	Request   int64
	Partial   bool
}

type spoolWriter struct{ *spool }

func openSpool(ctx context.Context, src source) (writer, int64, error) {
	s, err := share(src, func() (*spool, error) {
		file, err := src.tempFile()
		if err != nil {
			return nil, err
		}
		s := &spool{file: file}
		s.snapshot = &pump{source: src}
		s.snapshot.log, s.snapshot.run.Durable, s.snapshot.picked = s, false, true
		if s.snapshot.writer, _, err = openSnapshot(ctx, s.snapshot.source); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		s.snapshot.hold = s.snapshot.writer.hold()
		return s, nil
	})
	return spoolWriter{s}, 0, err
}

func (w spoolWriter) write(_ context.Context, items []Item) error {
	var lines []byte
	for _, item := range items {
		head, err := json.Marshal(spooled{item.Type, item.Key, item.Request, item.Partial})
		if err != nil {
			return err
		}
		lines = append(append(append(append(lines, head...), '\n'), item.JSON...), '\n')
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.file.WriteAt(lines, w.size); err != nil {
		return err
	}
	w.size += int64(len(lines))
	return nil
}

func (w spoolWriter) finish(_ context.Context, outcome Outcome) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcome.Good = w.outcome.Good || outcome.Good
	return nil
}

func (w spoolWriter) hold() hold { return w.snapshot.hold }

func (spoolWriter) release() error { return nil }
func (spoolWriter) spent() int64   { return 0 }

func (s *spool) close(ctx context.Context, complete bool) (err error) {
	if complete || s.snapshot.hold == noHold {
		if err = s.snapshot.catchUp(ctx); err == nil {
			err = s.snapshot.writer.finish(ctx, s.outcome)
		}
	}
	return errors.Join(err, s.snapshot.writer.release(), s.file.Close())
}

// Items gives each item the offset of its end as its ID.
func (s *spool) Items(after int64, limit int) (items []Item, err error) {
	lines := bufio.NewReaderSize(io.NewSectionReader(s.file, after, s.size-after), 32<<10)
	for end := after; end < s.size && len(items) < limit && end-after < chunkBytes; {
		var head spooled
		line, err := lines.ReadBytes('\n')
		if err == nil {
			err = json.Unmarshal(line, &head)
		}
		object, readErr := lines.ReadBytes('\n')
		if err = errors.Join(err, readErr); err != nil {
			return nil, fmt.Errorf("reading the spool: %w", err)
		}
		end += int64(len(line) + len(object))
		items = append(items, Item{ID: end, Type: head.Type, Key: head.Key, Request: head.Request, Partial: head.Partial, JSON: bytes.TrimSuffix(object, []byte("\n"))})
	}
	return items, nil
}

func (*spool) Cursor(string) ([]byte, error)  { return nil, nil }
func (*spool) SetCursor(string, []byte) error { return nil }
