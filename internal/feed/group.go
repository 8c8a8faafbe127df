package feed

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/skitter/skitter/internal/base/disk"
)

// A Group lets the crawls of one process, together or in turn, write to the
// same feeds. The zero value is ready to use, and must be closed.
//
// A shared file is emptied once and has each crawl's items exactly once. After
// a crash, open every crawl again, finished ones too. If the first to come is
// new to a file that is to be overwritten, it is emptied, and each of the
// others writes its items again from its job.
type Group struct {
	// Dir is where the cursors of shared files are kept, for they belong to
	// no one job. If it is "", each is a hidden file beside its feed. Crawls
	// with temporary jobs need none.
	Dir string

	mu      sync.Mutex
	outputs []*sharedOutput
	runs    map[string]int // by job: see Expect
}

// Expect says which run a job is about to open. A file to be overwritten that has
// another run's items is then emptied, even if the first crawl to come could resume.
func (g *Group) Expect(job string, run int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.runs == nil {
		g.runs = map[string]int{}
	}
	g.runs[job] = run
}

type sharedOutput struct {
	plan   *plan
	id     string
	output closer
}

type closer interface {
	close(ctx context.Context) error
}

// share returns the group's output for src, opening it if src is the first.
func share[T closer](src source, open func() (T, error)) (output T, err error) {
	g, id := src.opts.Shared, src.id()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, shared := range g.outputs {
		if shared.id != id {
			continue
		}
		output, ok := shared.output.(T)
		if !ok || shared.plan.layout() != src.layout() {
			return output, Refusef("another crawl writes to it with other options; make them the same, or put %%(name)s in its name")
		}
		return output, nil
	}
	if output, err = open(); err == nil {
		g.outputs = append(g.outputs, &sharedOutput{src.plan, id, output})
	}
	return output, err
}

// layout is what crawls that share an output must agree on. Each may choose
// its own item types.
func (p plan) layout() string {
	p.ItemTypes = nil
	return fmt.Sprint(p.shape(), p.Overwrite)
}

// Close ends what only the last crawl can: it unlocks files, closes documents
// on streams, and writes whole files and objects. Call it once every Set is
// closed. Crawls that come later begin afresh.
func (g *Group) Close(ctx context.Context) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, shared := range g.outputs {
		err = errors.Join(err, shared.plan.wrap(shared.output.close(ctx)))
	}
	g.outputs, g.runs = nil, nil
	return err
}

func (g *Group) joinFile(src source) (writer, int64, error) {
	file, err := share(src, func() (*growing, error) {
		p := *src.plan
		p.ItemTypes = nil // so that its shape does not depend on which crawl is first
		file := &growing{plan: &p, opts: src.opts, keeper: g.ledger(src)}
		if err := file.open(src.run, g.runs); err != nil {
			return nil, errors.Join(err, file.closeFile())
		}
		return file, nil
	})
	if err != nil {
		return nil, 0, err
	}
	m, err := file.join(src.run)
	if err != nil {
		return nil, 0, err
	}
	m.shared = true
	return m, m.mark.Last, nil
}

func (g *growing) close(context.Context) error {
	if g.err == nil && g.state.Begun {
		g.report()
	}
	return g.closeFile()
}

// A ledger keeps a shared file's state in a file of its own.
type ledger struct {
	fs   disk.FS
	path string
}

func (g *Group) ledger(src source) ledger {
	id := src.id()
	if g.Dir != "" {
		name := fmt.Sprintf("%s-%08x.cursor", filepath.Base(id), crc32.ChecksumIEEE([]byte(id)))
		return ledger{src.opts.FS, filepath.Join(g.Dir, name)}
	}
	return ledger{src.opts.FS, filepath.Join(filepath.Dir(id), "."+filepath.Base(id)+".skitter")}
}

func (l ledger) read() ([]byte, error) {
	cursor, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return cursor, unwritable(err)
}

func (l ledger) load(state any) ([]byte, bool, error) {
	cursor, err := l.read()
	if err != nil {
		return nil, false, err
	}
	return decodeCursor(cursor, 0, state)
}

func (l ledger) save(state any, pending []byte) error {
	cursor, err := encodeCursor(0, state, pending)
	if err != nil {
		return err
	}
	return l.write(cursor)
}

func (l ledger) write(cursor []byte) error {
	if err := disk.MkdirAll(l.fs, filepath.Dir(l.path), 0o777); err != nil {
		return err
	}
	return disk.Replace(l.fs, l.path, 0o600, func(w io.Writer) error {
		_, err := w.Write(cursor)
		return err
	})
}
