package logging

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/base/console"
)

// A textHandler writes `2026-01-02 15:04:05 INFO message key=value`. It leaves the
// attributes, and their quoting, to slog's own text handler.
type textHandler struct {
	slog.Handler
	line *line
}

type line struct {
	mu    sync.Mutex
	out   io.Writer
	attrs bytes.Buffer
}

func newTextHandler(out io.Writer) slog.Handler {
	l := &line{out: out}
	return textHandler{line: l, Handler: slog.NewTextHandler(&l.attrs, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if len(groups) == 0 && (a.Key == slog.TimeKey || a.Key == slog.LevelKey || a.Key == slog.MessageKey || a.Key == "stack") {
				return slog.Attr{}
			}
			return a
		},
	})}
}

func (h textHandler) Handle(ctx context.Context, record slog.Record) error {
	l := h.line
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attrs.Reset()
	if err := h.Handler.Handle(ctx, record); err != nil {
		return err
	}
	record.Attrs(func(a slog.Attr) bool {
		if a.Key == "stack" {
			for frame := range strings.Lines(a.Value.String()) {
				l.attrs.WriteString("    " + console.Printable(strings.TrimSpace(frame)) + "\n")
			}
		}
		return true
	})
	_, err := fmt.Fprintf(l.out, "%s %s %s  %s", record.Time.Format(time.DateTime), levelName(record.Level), console.Printable(record.Message), l.attrs.Bytes())
	return err
}

func (h textHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return textHandler{h.Handler.WithAttrs(attrs), h.line}
}

func (h textHandler) WithGroup(name string) slog.Handler {
	return textHandler{h.Handler.WithGroup(name), h.line}
}
