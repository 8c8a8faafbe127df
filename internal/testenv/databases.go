package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// shortDir is a folder that another user can reach, with a name short enough
// for a socket.
func shortDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "skitter-db-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// Postgres starts PostgreSQL. Its URL names an empty database and its owner.
func Postgres(t testing.TB) *Server {
	t.Helper()
	initdb := Program(t, "initdb", "/usr/lib/postgresql/*/bin/initdb")
	dir, port := shortDir(t), freePorts(t, 1)[0]
	run(t, unprivileged(exec.Command(initdb, "-N", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "-D", dir), dir))
	s := &Server{URL: "postgres://postgres@127.0.0.1:" + port + "/postgres", quit: syscall.SIGQUIT}
	s.command = func() *exec.Cmd {
		return unprivileged(exec.Command(filepath.Join(filepath.Dir(initdb), "postgres"), "-D", dir, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"), dir)
	}
	s.ready = s.logged("ready to accept connections")
	return s.launch(t)
}

// MariaDB starts MariaDB. Its URL names an empty database and its owner.
func MariaDB(t testing.TB) *Server {
	t.Helper()
	install, server := Program(t, "mariadb-install-db"), Program(t, "mariadbd", "/usr/sbin/mariadbd")
	dir, port := shortDir(t), freePorts(t, 1)[0]
	common := []string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--skip-name-resolve",
		"--innodb-log-file-size=32M", "--innodb-flush-log-at-trx-commit=2",
	}
	if os.Getuid() == 0 {
		common = append(common, "--user=root")
	}
	run(t, exec.Command(install, append(common, "--auth-root-authentication-method=normal", "--skip-test-db")...))
	script := filepath.Join(dir, "init.sql")
	if err := os.WriteFile(script, []byte("CREATE DATABASE IF NOT EXISTS shop;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := &Server{URL: "mysql://root@127.0.0.1:" + port + "/shop"}
	s.command = func() *exec.Cmd {
		return exec.Command(server, append(common, "--socket="+filepath.Join(dir, "socket"), "--bind-address=127.0.0.1", "--port="+port, "--init-file="+script)...)
	}
	s.ready = s.logged("ready for connections")
	return s.launch(t)
}
