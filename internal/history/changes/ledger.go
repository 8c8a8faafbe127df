package changes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/klauspost/compress/s2"

	"github.com/skitter/skitter/internal/base/plainjson"
)

const (
	ledgerFormat = 1
	ledgerName   = "changes:"
	chunkSize    = 2 << 20
)

// Blobs is where the job keeps the ledger. Writes are durable on return.
type Blobs interface {
	Cursor(name string) ([]byte, error)
	SetCursor(name string, value []byte) error
}

// An entry is an item that was known as of a good run, whether that run saw it or
// merely could not rule it out.
type entry struct {
	ID     identity        `json:"id"`
	Key    json.RawMessage `json:"key,omitempty"`
	Item   json.RawMessage `json:"item"`
	Source source          `json:"source"`
}

// A ledger is every entry as of one run, in chunks of JSON lines. A new one is
// written on the other side and its head last, so a crash leaves the old one whole.
type ledger struct {
	Format int `json:"format"`
	Run    int `json:"run"`
	Side   int `json:"side"`
	Chunks int `json:"chunks"`

	blobs Blobs
	open  bytes.Buffer
}

func loadLedger(blobs Blobs) (*ledger, error) {
	l := &ledger{blobs: blobs}
	head, err := blobs.Cursor(ledgerName)
	if err == nil && head != nil {
		err = json.Unmarshal(head, l)
	}
	if l.Format > ledgerFormat {
		return nil, fmt.Errorf("the job's record of known items has format %d, from a newer skitter; upgrade", l.Format)
	}
	return l, err
}

func (l *ledger) chunkName(n int) string {
	return ledgerName + strconv.Itoa(l.Side) + ":" + strconv.Itoa(n)
}

func (l *ledger) each(visit func(*entry) error) error {
	for n := range l.Chunks {
		chunk, err := l.blobs.Cursor(l.chunkName(n))
		if err == nil {
			chunk, err = s2.Decode(nil, chunk)
		}
		if err != nil {
			return fmt.Errorf("the job's record of known items: %w", err)
		}
		for line := range bytes.Lines(chunk) {
			var e entry
			if err := json.Unmarshal(line, &e); err != nil {
				return fmt.Errorf("the job's record of known items: %w", err)
			}
			if err := visit(&e); err != nil {
				return err
			}
		}
	}
	return nil
}

// successor returns an empty ledger that takes this one's place once it is sealed.
func (l *ledger) successor(run int) *ledger {
	return &ledger{Format: ledgerFormat, Run: run, Side: 1 - l.Side, blobs: l.blobs}
}

func (l *ledger) add(e *entry) error {
	if err := plainjson.NewEncoder(&l.open).Encode(e); err != nil || l.open.Len() < chunkSize {
		return err
	}
	return l.flush()
}

func (l *ledger) flush() error {
	defer l.open.Reset()
	l.Chunks++
	return l.blobs.SetCursor(l.chunkName(l.Chunks-1), s2.Encode(nil, l.open.Bytes()))
}

func (l *ledger) seal(old *ledger) error {
	if err := l.flush(); err != nil {
		return err
	}
	head, err := json.Marshal(l)
	if err == nil {
		err = l.blobs.SetCursor(ledgerName, head)
	}
	for n := 0; n < old.Chunks && err == nil; n++ {
		err = l.blobs.SetCursor(old.chunkName(n), []byte{})
	}
	return err
}
