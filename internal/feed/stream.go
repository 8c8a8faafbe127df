package feed

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/skitter/skitter/internal/feed/format"
)

// A stream is standard output, a pipe or a device, in a format that needs no
// going back. Each process writes one valid document to it.
type stream struct {
	mu       sync.Mutex
	plan     *plan
	opts     Options
	out      *device
	position format.Position
	wanted   bool // a document is due even without items
	count    int
	buffer   []byte
	err      error
}

// A streamWriter is one crawl writing to a stream. It saves its cursor after
// each write, so a crash in between repeats those items.
type streamWriter struct {
	*stream
	cursorStore cursorStore
	shared      bool
}

func openStream(src source) (writer, int64, error) {
	w := &streamWriter{cursorStore: src.cursorStore(), shared: src.opts.Shared != nil}
	var done progress
	if _, _, err := w.cursorStore.load(&done); err != nil {
		return nil, 0, err
	}
	open := func() (*stream, error) {
		out, err := openDevice(src)
		return &stream{plan: src.plan, opts: src.opts, out: out}, err
	}
	var err error
	if w.shared {
		w.stream, err = share(src, open)
	} else {
		w.stream, err = open()
	}
	return w, done.Last, err
}

func (*streamWriter) hold() hold { return noHold }

func (w *streamWriter) write(ctx context.Context, items []Item) error {
	if err := w.send(ctx, items, nil); err != nil {
		return err
	}
	return w.cursorStore.save(progress{items[len(items)-1].ID}, nil)
}

func (w *streamWriter) finish(ctx context.Context, outcome Outcome) error {
	w.mu.Lock()
	w.wanted = w.wanted || outcome.Good && *w.plan.StoreEmpty
	w.mu.Unlock()
	if w.shared {
		return nil
	}
	return w.end(ctx)
}

func (w *streamWriter) release() error {
	if w.shared {
		return nil
	}
	return w.out.Close()
}

func (s *stream) send(ctx context.Context, items []Item, footer []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.position.Columns, s.err = s.plan.codec.Columns(s.position, items)
	}
	if s.err == nil {
		s.buffer, s.err = s.plan.codec.Append(s.buffer[:0], &s.position, items)
	}
	if s.err == nil {
		s.buffer = append(s.buffer, footer...)
		s.count += len(items)
		s.err = s.out.write(ctx, s.buffer)
	}
	return s.err
}

func (s *stream) end(ctx context.Context) error {
	if s.count == 0 && !s.wanted {
		return nil
	}
	if err := s.send(ctx, nil, s.plan.codec.Footer()); err != nil {
		return err
	}
	s.opts.Stored(Stored{URI: s.plan.target, Scheme: s.plan.scheme, Format: s.plan.Format, Items: s.count})
	return nil
}

// A device is an output that may block for ever: a pipe blocks until someone
// opens it, and again whenever they stop reading.
type device struct {
	mu   sync.Mutex
	path string
	w    io.Writer // nil until the path is opened
	file *os.File
}

func openDevice(src source) (*device, error) {
	if src.kind == toStdout {
		return &device{w: src.opts.Stdout}, nil
	}
	d := &device{path: src.at(0, src.run.Started)}
	info, err := os.Stat(d.path)
	if err == nil && info.Mode()&os.ModeNamedPipe == 0 {
		_, err = d.writer()
	}
	return d, unwritable(err)
}

func (d *device) writer() (io.Writer, error) {
	if d.w == nil {
		file, err := os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return nil, err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.w, d.file = file, file
	}
	return d.w, nil
}

// write gives up when ctx ends. After an error, the device and p are spent.
func (d *device) write(ctx context.Context, p []byte) error {
	done := make(chan error, 1)
	go func() {
		w, err := d.writer()
		if err == nil && len(p) > 0 {
			_, err = w.Write(p)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.file == nil {
		return nil
	}
	return d.file.Close()
}

func (s *stream) close(ctx context.Context, _ bool) error {
	if s.err != nil {
		return s.out.Close() // its crawl has told of the error
	}
	return errors.Join(s.end(ctx), s.out.Close())
}
