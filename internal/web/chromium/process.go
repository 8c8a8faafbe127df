package chromium

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// confinement are the flags that deny the browser DNS and UDP, and limit a page to 1 GiB
// of script memory.
var confinement = []string{
	"--host-resolver-rules=MAP * ~NOTFOUND", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--js-flags=--max-old-space-size=1024",
}

// A Process is a running browser. It is driven through two pipes rather than a
// port, so that no other user can reach it, and so that it exits when they close,
// however this process ends.
type Process struct {
	In, Out *os.File // DevTools messages from it and to it, for the caller to close

	cmd     *exec.Cmd
	profile *profile
	stderr  tail
	exited  chan struct{}
}

// Start runs the browser at path with a fresh profile.
func Start(path string, args []string) (_ *Process, err error) {
	p := &Process{exited: make(chan struct{})}
	if p.profile, err = newProfile(); err != nil {
		return nil, err
	}
	commands, out, errOut := os.Pipe()
	in, answers, errIn := os.Pipe()
	defer commands.Close()
	defer answers.Close()
	p.In, p.Out = in, out
	if err = errors.Join(errOut, errIn); err == nil {
		own := []string{"--remote-debugging-pipe", "--no-startup-window", "--user-data-dir=" + p.profile.dir}
		p.cmd = exec.Command(path, slices.Concat(quietFlags(), confinement, own, args)...)
		// This puts the browser's other files inside the profile, so that they are removed with
		// it.
		p.cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+p.profile.dir)
		p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
		if err = attach(p.cmd, commands, answers); err == nil {
			err = p.run()
		}
	}
	if err != nil {
		_, _, _ = in.Close(), out.Close(), p.profile.remove()
		return nil, err
	}
	return p, nil
}

func (p *Process) run() error {
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so this goroutine keeps its
		// thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // the caller learns of the exit from the closed pipe
		}
	}()
	return <-started
}

// Stop kills the browser and its children, and removes its profile.
func (p *Process) Stop() error {
	kill(p.cmd.Process)
	<-p.exited
	return p.profile.remove()
}

// StderrTail returns the end of what the browser wrote to stderr, on one line.
func (p *Process) StderrTail() string {
	p.stderr.mu.Lock()
	defer p.stderr.mu.Unlock()
	return strings.Join(strings.Fields(string(p.stderr.text)), " ")
}

// tail keeps the end of what is written to it, up to the line of a fatal error,
// after which comes only a stack trace.
type tail struct {
	mu    sync.Mutex
	text  []byte
	fatal bool
}

func (t *tail) Write(data []byte) (int, error) {
	const keep = 600
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range bytes.Lines(data) {
		if t.fatal {
			break
		}
		t.fatal = bytes.Contains(line, []byte(":FATAL:"))
		if t.fatal {
			t.text = nil
		}
		t.text = append(t.text, line...)
		t.text = t.text[max(0, len(t.text)-keep):]
	}
	return len(data), nil
}
