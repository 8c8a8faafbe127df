package database_test

import (
	"cmp"
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/test/testenv"
	_ "github.com/skitter/skitter/plugin/mysql"
	_ "github.com/skitter/skitter/plugin/postgres"
)

// A subject is a database under test, with a connection of the test's own.
type subject struct {
	*sql.DB
	kind, url string
	server    *testenv.Server // nil for SQLite
}

func start(t testing.TB, kind string) *subject {
	s := &subject{kind: kind}
	var driver, address string
	switch kind {
	case "sqlite":
		path := filepath.Join(t.TempDir(), "shop.db")
		s.url, driver, address = "sqlite:"+path, "sqlite", path+"?_pragma=busy_timeout(60000)"
	case "postgres":
		s.server = testenv.Postgres(t)
		s.url, driver, address = s.server.URL, "pgx", s.server.URL+"?timezone=UTC&default_query_exec_mode=simple_protocol"
	case "mariadb", "mysql":
		s.server = map[string]func(testing.TB) *testenv.Server{"mariadb": testenv.MariaDB, "mysql": testenv.MySQL}[kind](t)
		u, _ := url.Parse(s.server.URL)
		s.url, driver, address = s.server.URL, "mysql", "root@tcp("+u.Host+")/shop?sql_mode=ANSI_QUOTES"
	}
	var err error
	if s.DB, err = sql.Open(driver, address); err != nil {
		t.Fatal(err)
	}
	s.SetMaxIdleConns(0) // the server may be restarted
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *subject) feed(table string, parameters ...string) skitter.Feed {
	return skitter.Feed{URI: strings.Join(append([]string{s.url + "?table=" + url.QueryEscape(table)}, parameters...), "&")}
}

// pick returns what is expected of this kind of database.
func (s *subject) pick(sqlite, postgres, mysql string) string {
	return map[string]string{"sqlite": sqlite, "postgres": postgres, "mariadb": mysql, "mysql": mysql}[s.kind]
}

func (s *subject) exec(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := s.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// want checks a query's result, written as "a|b; c|NULL".
func (s *subject) want(t *testing.T, query, want string) {
	t.Helper()
	rows, err := s.Query(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	var lines []string
	for rows.Next() {
		cells, into := make([]string, len(names)), make([]any, len(names))
		for i := range into {
			into[i] = &sql.NullString{}
		}
		if err := rows.Scan(into...); err != nil {
			t.Fatal(err)
		}
		for i, cell := range into {
			if cells[i] = cell.(*sql.NullString).String; !cell.(*sql.NullString).Valid {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	if got := strings.Join(lines, "; "); got != want || rows.Err() != nil {
		t.Errorf("%s\n got %s\nwant %s", query, cmp.Or(got, "nothing"), want)
	}
}

// types selects the name and type of a table's columns, but for skitter's own.
func (s *subject) types(table string) string {
	return s.pick(
		"SELECT name, type FROM pragma_table_info('"+table+"') WHERE substr(name, 1, 1) <> '_'",
		"SELECT column_name, data_type FROM information_schema.columns WHERE table_name = '"+table+"' AND substr(column_name, 1, 1) <> '_' ORDER BY ordinal_position",
		"SELECT column_name, column_type FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = '"+table+"' AND substr(column_name, 1, 1) <> '_' ORDER BY ordinal_position")
}
