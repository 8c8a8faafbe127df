package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A Server is a program that a test runs on loopback until it ends.
type Server struct {
	// URL is the server's address, with its login if it has one.
	URL string

	command func() *exec.Cmd
	ready   func() bool
	quit    os.Signal // ends it at once, and its children too
	log     string
	running *exec.Cmd
	exited  chan struct{}
}

// launch starts s for the first time.
func (s *Server) launch(t testing.TB) *Server {
	t.Helper()
	s.log = filepath.Join(t.TempDir(), "server.log")
	t.Cleanup(s.Crash)
	s.Start(t)
	return s
}

// Start starts the server again after Crash, with its data and port, and waits
// until it is ready.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	log, err := os.Create(s.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd, exited := s.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	endWithTests(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.running, s.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // it is always ended by a signal
	}()
	for deadline := time.After(2 * time.Minute); !s.ready(); {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(s.log)
		t.Fatalf("%s did not start:\n%s", cmd.Path, output)
	}
}

// Crash ends the server without letting it tidy up.
func (s *Server) Crash() {
	if s.running == nil {
		return
	}
	if s.quit == nil || s.running.Process.Signal(s.quit) != nil {
		_ = s.running.Process.Kill() // it may have ended already
	}
	<-s.exited
	s.running = nil
}

// Program returns the path of a program on PATH, or else the last that matches
// one of the patterns.
func Program(t testing.TB, name string, patterns ...string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for _, pattern := range patterns {
		if paths, _ := filepath.Glob(pattern); len(paths) > 0 {
			return paths[len(paths)-1]
		}
	}
	Missing(t, name)
	return ""
}

// Python returns a Python that has the modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	const findAll = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, append([]string{"-c", findAll}, modules...)...).Run() == nil {
			return python
		}
	}
	Missing(t, strings.Join(append([]string{"python3"}, modules...), " with "))
	return ""
}

// FreePorts returns n different loopback ports that nothing listens on.
func FreePorts(t testing.TB, n int) (ports []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// logged returns a test of whether the server has written some text.
func (s *Server) logged(text string) func() bool {
	return func() bool {
		output, _ := os.ReadFile(s.log)
		return strings.Contains(string(output), text)
	}
}

func run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, output)
	}
}
