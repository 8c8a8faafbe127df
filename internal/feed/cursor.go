package feed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
)

// A cursor is a line of JSON that begins with a stamp, then the bytes of the
// write in progress, if any.
const cursorVersion = 1

// A stamp says whose cursor this is.
type stamp struct {
	Version int `json:"version"`
	Run     int `json:"run"`
}

func encodeCursor(run int, state any, pending []byte) ([]byte, error) {
	line, err := json.Marshal(struct {
		stamp
		State any `json:"state"`
	}{stamp{cursorVersion, run}, state})
	return append(append(line, '\n'), pending...), err
}

// decodeCursor leaves state alone unless the cursor is run's.
func decodeCursor(cursor []byte, run int, state any) (pending []byte, found bool, err error) {
	if len(cursor) == 0 {
		return nil, false, nil
	}
	line, pending, _ := bytes.Cut(cursor, []byte("\n"))
	var head struct {
		stamp
		State json.RawMessage `json:"state"`
	}
	err = json.Unmarshal(line, &head)
	switch {
	case head.Version > cursorVersion:
		return nil, false, Refusef("a newer skitter wrote its cursor (format %d); upgrade", head.Version)
	case err == nil && head.Run != run:
		return nil, false, nil
	case err == nil:
		err = json.Unmarshal(head.State, state)
	}
	if err != nil {
		return nil, false, fmt.Errorf("its cursor is damaged: %w", err)
	}
	return pending, true, nil
}

// A cursorStore keeps a feed's state across crashes.
type cursorStore interface {
	load(state any) (pending []byte, found bool, err error)
	save(state any, pending []byte) error
}

// A jobCursor keeps the state in the job, for one run.
//
// A file's cursor is named by its absolute path. If the path was given as a
// relative one, that leads to the cursor too, so that a folder holding both job
// and feed can be moved.
type jobCursor struct {
	log         cursors
	run         Run
	name, alias string
}

// cursors are the part of a [Log] that a cursorStore uses.
type cursors interface {
	Cursor(feed string) ([]byte, error)
	SetCursor(feed string, cursor []byte) error
}

func (src source) cursorStore() cursorStore {
	if src.run.Fleet {
		return src.fleetCursor()
	}
	return src.jobCursor()
}

func (src source) jobCursor() *jobCursor {
	k := &jobCursor{log: src.log, run: src.run, name: src.id()}
	if src.kind == toFile && !filepath.IsAbs(src.target) {
		k.alias = "alias:" + filepath.ToSlash(filepath.Clean(src.target))
	}
	return k
}

func (k *jobCursor) load(state any) ([]byte, bool, error) {
	if !k.run.Durable {
		return nil, false, nil
	}
	cursor, err := k.log.Cursor(k.name)
	if err == nil && k.alias != "" {
		var former []byte
		if former, err = k.log.Cursor(k.alias); string(former) == k.name {
			k.alias = "" // nothing to save
		} else if err == nil && cursor == nil && former != nil {
			cursor, err = k.log.Cursor(string(former))
		}
	}
	if err != nil {
		return nil, false, fmt.Errorf("reading its cursor: %w", err)
	}
	return decodeCursor(cursor, k.run.Number, state)
}

func (k *jobCursor) save(state any, pending []byte) error {
	if !k.run.Durable {
		return nil
	}
	cursor, err := encodeCursor(k.run.Number, state, pending)
	if err == nil {
		err = k.log.SetCursor(k.name, cursor)
	}
	if err == nil && k.alias != "" {
		err, k.alias = k.log.SetCursor(k.alias, []byte(k.name)), ""
	}
	if err != nil {
		return fmt.Errorf("saving its cursor: %w", err)
	}
	return nil
}

// progress is the whole state of a feed that delivers at least once.
type progress struct {
	Last int64 `json:"last"`
}
