// Package mysql adds MySQL and MariaDB tables as feeds. Import it for its effect:
//
//	import _ "github.com/skitter/skitter/plugin/mysql"
//
// A feed is then named like mysql://user@host/shop?table=products.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
	"github.com/skitter/skitter/internal/feed/database"
)

const ofTable = " WHERE table_schema = DATABASE() AND table_name = ?"

func init() {
	database.Register(database.Dialect{
		Open: open, State: state, Begin: begin,
		Unlock:   "DO RELEASE_LOCK(@skitter_lock)",
		ReadOnly: "SET SESSION TRANSACTION READ ONLY",
		Quote:    "`", CheckName: checkName,
		Columns: "SELECT column_name, column_type FROM information_schema.columns" + ofTable + " ORDER BY ordinal_position",
		Uniques: "SELECT index_name, column_name FROM information_schema.statistics" + ofTable + " AND non_unique = 0 ORDER BY 1",
		Unsafe: "SELECT CONCAT('its engine, ', engine, ', has no transactions'), 'alter it to ENGINE=InnoDB' FROM information_schema.tables" + ofTable +
			" AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'NO')",
		TypeName: typeName, KeyType: "varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", TimeType: "datetime",
		// Hosted and clustered servers refuse a table without a primary key.
		RowType:      "bigint AUTO_INCREMENT PRIMARY KEY",
		TableOptions: " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
		Retype:       func(name, to string) string { return "MODIFY COLUMN " + name + " " + to },
		CommitsDDL:   true, OnDuplicateKey: true, RoundsJSON: true,
	}, "mysql", "mariadb")
}

func open(u *url.URL) (*sql.DB, error) {
	config := mysql.NewConfig()
	password, _ := u.User.Password()
	config.User, config.Passwd = u.User.Username(), cmp.Or(password, os.Getenv("MYSQL_PWD"))
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.DBName, config.TLSConfig = strings.Trim(u.Path, "/"), "preferred"
	for name, values := range u.Query() {
		switch value := values[0]; {
		case name == "socket":
			config.Net, config.Addr = "unix", value
		case name == "tls" && slices.Contains([]string{"true", "false", "preferred", "skip-verify"}, value):
			config.TLSConfig = value
		case name == "tls":
			return nil, feed.Refusef("tls is true, false, preferred or skip-verify, not %q", value)
		default:
			return nil, feed.Refusef("no parameter %q; MySQL takes table, atomic, tls and socket", name)
		}
	}
	if config.DBName == "" || config.Net == "tcp" && u.Hostname() == "" {
		return nil, feed.Refusef("it needs a host and a database, as in mysql://user@host/shop")
	}
	config.Timeout, config.Logger = 15*time.Second, &mysql.NopLogger{}
	config.MaxAllowedPacket = 0 // ask the server
	config.Params = map[string]string{
		// This makes a new transaction begin after the commit that DDL causes.
		"autocommit": "0",
		// Otherwise the server may cut or round a value with only a warning.
		"sql_mode":          "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
		"time_zone":         "'+00:00'",
		"lock_wait_timeout": "60",
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, feed.Refusef("not a MySQL address: %w", err)
	}
	return sql.OpenDB(connector), nil
}

func state(err error) string {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return ""
	}
	const noDefault, wrongValue, failedCheck, tooManyConnections, overQuota = 1364, 1366, 3819, 1203, 1226
	switch failure.Number {
	case noDefault, wrongValue, failedCheck:
		return "22000"
	case tooManyConnections, overQuota:
		return "53000"
	}
	return string(failure.SQLState[:])
}

func begin(ctx context.Context, conn *sql.Conn, lock int64) error {
	// Lock names are shared by all databases of a server.
	if _, err := conn.ExecContext(ctx, fmt.Sprintf("SET @skitter_lock = CONCAT('skitter ', CRC32(DATABASE()), ' %d')", lock)); err != nil {
		return err
	}
	var locked sql.NullBool
	if err := conn.QueryRowContext(ctx, "SELECT GET_LOCK(@skitter_lock, 60)").Scan(&locked); err != nil {
		return err
	}
	if !locked.Bool {
		return errors.New("another crawl has been writing to the table for a minute")
	}
	return nil
}

func checkName(name string) error {
	switch {
	case utf8.RuneCountInString(name) > 64:
		return errors.New("MySQL allows 64 characters")
	case strings.HasSuffix(name, " "):
		return errors.New("MySQL allows no space at the end")
	case strings.ContainsFunc(name, func(r rune) bool { return r > 0xFFFF }):
		return errors.New("MySQL allows no character past U+FFFF")
	}
	return nil
}

// typeName gives a decimal room for any integer, so that it seldom has to grow.
// An instant is text, for no type here has a zone.
func typeName(t column.Type) string {
	const maxDigits, maxScale = 65, 30
	switch whole := max(t.Whole, 20); {
	case t.Kind == column.Bool:
		return "tinyint(1)"
	case t.Kind == column.Int:
		return "bigint"
	case t.Kind == column.Decimal && t.Scale <= maxScale && whole+t.Scale <= maxDigits:
		return fmt.Sprintf("decimal(%d,%d)", whole+t.Scale, t.Scale)
	case t.Kind == column.Decimal && !t.Precise:
		return "double"
	case t.Kind == column.Date:
		return "date"
	case t.Kind == column.JSON:
		return "json"
	}
	return "longtext CHARACTER SET utf8mb4"
}
