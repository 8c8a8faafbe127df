package testenv

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Redis starts a server that keeps an append-only file, synced at each write unless
// options say otherwise. They are those of its command line.
func Redis(t testing.TB, options ...string) *Server {
	t.Helper()
	return keyValue(t, "redis-server", options...)
}

// Valkey is [Redis] for Valkey.
func Valkey(t testing.TB, options ...string) *Server {
	t.Helper()
	return keyValue(t, "valkey-server", options...)
}

func keyValue(t testing.TB, name string, options ...string) *Server {
	t.Helper()
	program, dir, port := Program(t, name), t.TempDir(), FreePorts(t, 1)[0]
	s := &Server{URL: "redis://127.0.0.1:" + port}
	s.command = func() *exec.Cmd {
		return exec.Command(program, append([]string{
			"--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", "", "--appendonly", "yes", "--appendfsync", "always",
			"--repl-diskless-sync-delay", "0",
		}, options...)...)
	}
	s.ready = s.logged("Ready to accept connections")
	return s.launch(t)
}

// RedisTLS starts a server whose URL is for TLS, with the key and certificate in one PEM file.
func RedisTLS(t testing.TB, certificate string, options ...string) *Server {
	t.Helper()
	port := FreePorts(t, 1)[0]
	s := Redis(t, append([]string{"--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", certificate, "--tls-auth-clients", "no"}, options...)...)
	s.URL = "rediss://127.0.0.1:" + port
	return s
}

// Port returns the one in the server's URL.
func (s *Server) Port() string { return s.URL[strings.LastIndex(s.URL, ":")+1:] }

// Command sends one command to a Redis server, and returns the first value of its reply.
func (s *Server) Command(t testing.TB, args ...string) string {
	t.Helper()
	conn, err := net.Dial("tcp", "127.0.0.1:"+s.Port())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	request := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	fmt.Fprintf(conn, "%s", request)
	reply := bufio.NewReader(conn)
	line, err := reply.ReadString('\n')
	if err != nil || line[0] == '-' {
		t.Fatalf("%s: %s %v", args[0], line, err)
	}
	var size int
	if _, err := fmt.Sscanf(line, "$%d", &size); err != nil || size < 0 {
		return strings.TrimSpace(line[1:])
	}
	value, err := bufio.NewReaderSize(reply, size).Peek(size)
	if err != nil {
		t.Fatal(err)
	}
	return string(value)
}

func (s *Server) awaitInfo(t testing.TB, want string, command ...string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(s.Command(t, command...), want); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%v never had %q", command, want)
		}
	}
}

// RedisCluster starts three nodes, each with a third of the slots.
func RedisCluster(t testing.TB, options ...string) (nodes []*Server) {
	t.Helper()
	buses := FreePorts(t, 3)
	for i, slots := range [][2]string{{"0", "5460"}, {"5461", "10922"}, {"10923", "16383"}} {
		nodes = append(nodes, Redis(t, append([]string{"--cluster-enabled", "yes", "--cluster-port", buses[i]}, options...)...))
		nodes[i].Command(t, "CLUSTER", "ADDSLOTSRANGE", slots[0], slots[1])
		nodes[i].Command(t, "CLUSTER", "MEET", "127.0.0.1", nodes[0].Port(), buses[0])
	}
	for _, node := range nodes {
		node.awaitInfo(t, "cluster_state:ok", "CLUSTER", "INFO")
	}
	return nodes
}

// RedisSentinel starts a primary, its replica, and a sentinel that calls them "main".
func RedisSentinel(t testing.TB) (sentinel, primary *Server) {
	t.Helper()
	primary = Redis(t)
	Redis(t, "--replicaof", "127.0.0.1", primary.Port())
	primary.awaitInfo(t, "state=online", "INFO", "replication")
	config, port := filepath.Join(t.TempDir(), "sentinel.conf"), FreePorts(t, 1)[0]
	text := fmt.Sprintf("bind 127.0.0.1\nport %s\nsentinel monitor main 127.0.0.1 %s 1\nsentinel down-after-milliseconds main 1000\nsentinel failover-timeout main 5000\n", port, primary.Port())
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	program := Program(t, "redis-server")
	sentinel = &Server{URL: "redis://127.0.0.1:" + port}
	sentinel.command = func() *exec.Cmd { return exec.Command(program, config, "--sentinel") }
	sentinel.ready = sentinel.logged("+slave")
	return sentinel.launch(t), primary
}
