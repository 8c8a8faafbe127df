// Package console writes for people at a terminal: a status line that other output scrolls
// past, numbers that are easy to read, and text that is safe to show.
//
// It writes escape sequences only to a terminal, so redirected output is never altered.
package console

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// A Console is a program's standard output and error.
type Console struct {
	stdout, stderr *os.File
	outTTY, errTTY bool

	mu      sync.Mutex
	status  string
	shown   bool
	midLine bool // other output has yet to end its line
}

// New returns the console of these files.
func New(stdout, stderr *os.File) *Console {
	return &Console{
		stdout: stdout, stderr: stderr,
		outTTY: term.IsTerminal(int(stdout.Fd())),
		errTTY: term.IsTerminal(int(stderr.Fd())) && os.Getenv("TERM") != "dumb",
	}
}

// IsTerminal reports whether standard error can show a status line.
func (c *Console) IsTerminal() bool { return c.errTTY }

// StdoutIsTerminal reports whether a person reads standard output.
func (c *Console) StdoutIsTerminal() bool { return c.outTTY }

// Stdout returns a writer that keeps clear of the status line.
func (c *Console) Stdout() io.Writer { return c.writer(c.stdout, c.outTTY && c.errTTY) }

// Stderr returns a writer that keeps clear of the status line.
func (c *Console) Stderr() io.Writer { return c.writer(c.stderr, c.errTTY) }

func (c *Console) writer(file *os.File, sharesScreen bool) io.Writer {
	if !sharesScreen {
		return file
	}
	return scroller{c, file}
}

// SetStatus replaces the status line, which is ASCII; "" removes it.
func (c *Console) SetStatus(line string) {
	if !c.errTTY {
		return
	}
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(int(c.stderr.Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = line
	c.draw(line)
}

func (c *Console) draw(line string) {
	if !c.midLine && (c.shown || line != "") {
		_, _ = c.stderr.WriteString(eraseLine + line) // a status is not worth an error
		c.shown = line != ""
	}
}

type scroller struct {
	console *Console
	file    *os.File
}

func (s scroller) Write(p []byte) (int, error) {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("")
	n, err := s.file.Write(p)
	if n > 0 {
		c.midLine = p[n-1] != '\n'
	}
	c.draw(c.status)
	return n, err
}
