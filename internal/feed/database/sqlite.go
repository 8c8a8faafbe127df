package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/base/userfile"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
)

// SQLite is no plug-in, for every job needs it.
func init() {
	Register(Dialect{
		local: true,
		Open:  openSQLite,
		State: sqliteState,
		Begin: func(ctx context.Context, conn *sql.Conn, _ int64) error {
			_, err := conn.ExecContext(ctx, "BEGIN IMMEDIATE")
			return err
		},
		ReadOnly: "PRAGMA query_only = true",
		Quote:    `"`,
		Columns:  "SELECT name, type FROM pragma_table_info(?)",
		// An INTEGER PRIMARY KEY is unique without an index.
		Uniques: `SELECT i.name, c.name FROM pragma_index_list(?1) i, pragma_index_info(i.name) c WHERE i."unique" AND NOT i.partial
			UNION ALL SELECT '', name FROM pragma_table_info(?1) WHERE pk ORDER BY 1`,
		TypeName: sqliteType,
		KeyType:  "TEXT",
		TimeType: "TEXT",
	}, "sqlite")
}

// sqlitePath reads sqlite:shop.db, sqlite://shop.db and sqlite:///data/shop.db.
func sqlitePath(u *url.URL) (string, error) {
	path, err := url.PathUnescape(u.Opaque)
	path = cmp.Or(path, u.Host+u.Path)
	if err != nil || path == "" || path == ":memory:" {
		return "", feed.Refusef("it names no file; write it like sqlite:shop.db?table=products")
	}
	if len(path) > 2 && path[0] == '/' && path[2] == ':' {
		path = path[1:] // sqlite:///C:/shop.db
	}
	return filepath.Abs(userfile.ExpandHome(path))
}

func openSQLite(u *url.URL) (*sql.DB, error) {
	for name := range u.Query() {
		return nil, feed.Refusef("no parameter %q; SQLite takes table and atomic", name)
	}
	path, err := sqlitePath(u)
	if err != nil {
		return nil, err
	}
	file := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		// A commit deletes the journal, and only EXTRA syncs that.
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=synchronous(EXTRA)&_pragma=fullfsync(1)&_pragma=cache_size(-16384)",
	}
	return sql.Open("sqlite", file.String())
}

// checkFile tells whether the database exists, or else could be made.
// Connecting would make it.
func checkFile(u *url.URL) (exists bool, err error) {
	path, err := sqlitePath(u)
	if err != nil {
		return false, err
	}
	if _, err := os.Stat(path); err == nil {
		return true, nil
	}
	return false, feed.CheckCreatable(path)
}

func makeFolder(u *url.URL) error {
	path, err := sqlitePath(u)
	if err != nil {
		return err
	}
	return disk.MkdirAll(disk.OS{}, filepath.Dir(path), 0o777)
}

// sqliteState stands in for a SQLSTATE, which SQLite lacks.
func sqliteState(err error) string {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return ""
	}
	switch failure.Code() & 0xff {
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_IOERR, codes.SQLITE_FULL, codes.SQLITE_NOMEM, codes.SQLITE_INTERRUPT:
		return ""
	}
	return "42000"
}

func sqliteType(t column.Type) string {
	switch {
	case t.Kind == column.Null:
		return "" // which takes whatever comes
	case t.Kind == column.Bool:
		return "BOOLEAN"
	case t.Kind == column.Int:
		return "INTEGER"
	case t.Kind == column.Decimal && !t.Precise:
		return "REAL"
	}
	return "TEXT"
}

// sqliteDomain follows SQLite's rules for a column's affinity.
func sqliteDomain(sqlType string) domain {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(sqlType, part) })
	}
	switch {
	case has("int"):
		return domain{class: integer}
	case has("char", "clob", "text"):
		return domain{class: text}
	case has("blob"), sqlType == "", sqlType == "any":
		return domain{class: anything}
	case has("real", "floa", "double"):
		return domain{class: float, size: 64}
	case has("bool"):
		return domain{class: boolean}
	case has("num", "dec"):
		return domain{class: number}
	}
	return domain{class: notNumber}
}
