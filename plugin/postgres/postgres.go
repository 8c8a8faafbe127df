// Package postgres adds PostgreSQL tables as feeds. Import it for its effect:
//
//	import _ "github.com/skitter/skitter/plugin/postgres"
//
// A feed is then named like postgres://user@host/shop?table=products. The URL's
// other parameters, and the PG variables of the environment, are libpq's.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/skitter/skitter/internal/feed/column"
	"github.com/skitter/skitter/internal/feed/database"
)

const instantType = "timestamp with time zone"

func init() {
	database.Register(database.Dialect{
		Open: open, State: state, Begin: begin,
		ReadOnly: "BEGIN READ ONLY",
		Quote:    `"`, CheckName: checkName, Schemas: true, Numbered: true,
		Columns: `SELECT attname, format_type(
				CASE typtype WHEN 'd' THEN typbasetype ELSE atttypid END, CASE typtype WHEN 'd' THEN typtypmod ELSE atttypmod END)
			FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
			WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
		Uniques: `SELECT indexrelid::text, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
			WHERE indrelid = to_regclass($1) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL ORDER BY 1`,
		Unsafe: `SELECT 'it is unlogged, so a crash of the server would empty it', 'alter it with SET LOGGED' FROM pg_class
			WHERE oid = to_regclass($1) AND relpersistence = 'u'`,
		TypeName: typeName, KeyType: `text COLLATE "C"`, TimeType: instantType, Retype: retype,
		NoNUL: true,
	}, "postgres", "postgresql")
}

func state(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// begin asks for READ COMMITTED so as to see what the lock's last holder did. It
// also has the commit wait for the disk, since the job may then drop the items.
func begin(ctx context.Context, conn *sql.Conn, lock int64) error {
	_, err := conn.ExecContext(ctx, fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL lock_timeout = '60s'; SET LOCAL TimeZone = 'UTC'; SELECT pg_advisory_xact_lock(%d);
		SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`, lock))
	return err
}

func checkName(name string) error {
	if len(name) > 63 {
		return errors.New("PostgreSQL cuts a name at 63 bytes")
	}
	return nil
}

func typeName(t column.Type) string {
	switch t.Kind {
	case column.Bool:
		return "boolean"
	case column.Int:
		return "bigint"
	case column.Decimal:
		return "numeric"
	case column.Date:
		return "date"
	case column.Instant:
		return instantType
	case column.JSON:
		return "jsonb"
	}
	return "text"
}

func retype(name, to string) string {
	using := name + "::" + to
	if to == "text" {
		using = "to_json(" + name + ") #>> '{}'" // ISO 8601, whatever the server's DateStyle
	}
	return "ALTER COLUMN " + name + " TYPE " + to + " USING " + using
}
