package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	dir, port := shortDir(t), FreePorts(t, 1)[0]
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
	install := []string{Program(t, "mariadb-install-db"), "--auth-root-authentication-method=normal", "--skip-test-db"}
	return mysqlServer(t, install, Program(t, "mariadbd", "/usr/sbin/mariadbd"), "--innodb-log-file-size=32M", "--skip-name-resolve")
}

// MySQL starts Oracle's MySQL, whose mysqld TEST_MYSQLD names: the one on PATH may
// be MariaDB's. Its URL names an empty database and its owner.
func MySQL(t testing.TB) *Server {
	t.Helper()
	server := os.Getenv("TEST_MYSQLD")
	if server == "" {
		Missing(t, "the path of Oracle's mysqld in TEST_MYSQLD")
	}
	return mysqlServer(t, []string{server, "--initialize-insecure"}, server, "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF")
}

func mysqlServer(t testing.TB, install []string, server string, options ...string) *Server {
	t.Helper()
	dir, port := shortDir(t), FreePorts(t, 1)[0]
	options = append([]string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--innodb-flush-log-at-trx-commit=2"}, options...)
	if os.Getuid() == 0 {
		options = append(options, "--user=root")
	}
	run(t, exec.Command(install[0], slices.Concat(options, install[1:])...))
	script := filepath.Join(dir, "init.sql")
	if err := os.WriteFile(script, []byte("CREATE DATABASE IF NOT EXISTS shop;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	options = append(options, "--socket="+filepath.Join(dir, "socket"), "--bind-address=127.0.0.1", "--port="+port, "--init-file="+script)
	s := &Server{URL: "mysql://root@127.0.0.1:" + port + "/shop"}
	s.command = func() *exec.Cmd { return exec.Command(server, options...) }
	s.ready = s.logged("ready for connections")
	return s.launch(t)
}
