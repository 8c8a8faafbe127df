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
	knownFormat = 1
	knownCursor = "changes:"
	chunkSize   = 2 << 20
)

// Blobs is where the job keeps the known items. Writes are durable on return.
type Blobs interface {
	Cursor(name string) ([]byte, error)
	SetCursor(name string, value []byte) error
}

// An entry is a known item. The last good run either saw it, or could not tell that it was
// gone.
type entry struct {
	ID     identity        `json:"id"`
	Key    json.RawMessage `json:"key,omitempty"`
	Item   json.RawMessage `json:"item"`
	Source source          `json:"source"`
}

// knownItems are all entries as of one run, in chunks of JSON lines. There are two sets of
// chunks, called sides. A new version is written to the side that is not in use, and the
// head that names that side is written last. So a crash leaves the old version whole.
type knownItems struct {
	Format int `json:"format"`
	Run    int `json:"run"`
	Side   int `json:"side"`
	Chunks int `json:"chunks"`

	blobs Blobs
	open  bytes.Buffer
}

func loadKnown(blobs Blobs) (*knownItems, error) {
	k := &knownItems{blobs: blobs}
	head, err := blobs.Cursor(knownCursor)
	if err == nil && head != nil {
		err = json.Unmarshal(head, k)
	}
	if k.Format > knownFormat {
		return nil, fmt.Errorf("the job's record of known items has format %d, from a newer skitter; upgrade", k.Format)
	}
	return k, err
}

func (k *knownItems) chunkName(n int) string {
	return knownCursor + strconv.Itoa(k.Side) + ":" + strconv.Itoa(n)
}

func (k *knownItems) each(visit func(*entry) error) error {
	for n := range k.Chunks {
		chunk, err := k.blobs.Cursor(k.chunkName(n))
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

// successor returns an empty set that takes this one's place once it is sealed.
func (k *knownItems) successor(run int) *knownItems {
	return &knownItems{Format: knownFormat, Run: run, Side: 1 - k.Side, blobs: k.blobs}
}

func (k *knownItems) add(e *entry) error {
	if err := plainjson.NewEncoder(&k.open).Encode(e); err != nil || k.open.Len() < chunkSize {
		return err
	}
	return k.flush()
}

func (k *knownItems) flush() error {
	defer k.open.Reset()
	k.Chunks++
	return k.blobs.SetCursor(k.chunkName(k.Chunks-1), s2.Encode(nil, k.open.Bytes()))
}

func (k *knownItems) seal(old *knownItems) error {
	if err := k.flush(); err != nil {
		return err
	}
	head, err := json.Marshal(k)
	if err == nil {
		err = k.blobs.SetCursor(knownCursor, head)
	}
	for n := 0; n < old.Chunks && err == nil; n++ {
		err = k.blobs.SetCursor(old.chunkName(n), []byte{})
	}
	return err
}
