package feed

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/skitter/skitter"
)

// ErrBusy matches the refusal of a file that another process has locked.
var ErrBusy = errors.New("another crawl is writing to it")

// Role returns the name under which one worker of a fleet at a time writes to f.
// A place on this machine is named with the machine, so each has its own. The name
// is "" for a feed that this process shares among its crawls, which cannot change hands.
func Role(f skitter.Feed, opts Options) (string, error) {
	p, err := newPlan(f, opts.withDefaults().Settings)
	switch {
	case err != nil:
		return "", err
	case opts.Shared != nil && p.takesFiles():
		return "", nil
	case p.scheme == "sqlite":
		dir, err := os.Getwd()
		return onThisMachine(p.id() + " in " + dir), err
	case p.kind < toStore:
		return onThisMachine(p.id()), nil
	}
	return p.id(), nil
}

func onThisMachine(name string) string {
	host, _ := os.Hostname() // machines without one take turns, and each still catches up
	return name + " on " + host
}

// Probe makes the checks of [Open] and delivers nothing. It returns the last item that
// f has, and passes over a file that is locked, as by another worker of the fleet.
func Probe(ctx context.Context, f skitter.Feed, run Run, log Log, opts Options) (last int64, err error) {
	opts = opts.withDefaults()
	plans, err := boundPlans([]skitter.Feed{f}, run, opts)
	if err != nil {
		return 0, err
	}
	w, last, err := source{plan: plans[0], run: run, log: log, opts: opts}.open(ctx)
	if err == nil {
		err = w.release()
	}
	if errors.Is(err, ErrBusy) {
		return 0, nil
	}
	return last, plans[0].wrap(err)
}

// fleetCursor keeps a local file's cursor beside the file. Each machine then has its
// own, and it stays right even if the job's server loses recent writes.
func (src source) fleetCursor() cursorStore {
	k := src.jobCursor()
	switch id := src.id(); src.kind {
	case toFile:
		k.log, k.alias = sidecar{cursorFile{src.opts.FS, filepath.Join(filepath.Dir(id), "."+filepath.Base(id)+"."+src.run.Job+".skitter")}}, ""
	case toStdout, toDevice:
		k.name = onThisMachine(id)
	default:
	}
	return k
}

// A sidecar is a file that holds one cursor.
type sidecar struct{ cursorFile }

func (s sidecar) Cursor(string) ([]byte, error)           { return s.read() }
func (s sidecar) SetCursor(_ string, cursor []byte) error { return s.write(cursor) }
