package database_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

func (s *subject) testTypes(t *testing.T) {
	job := feedtest.NewJob(`{"name":"Tea","stock":9007199254740993,"price":19.90,"sold":true,"day":"2026-03-04","at":"2026-03-04T05:06:07+01:00",` +
		`"tags":["a","b"],"zip":"007","exact":0.12345678901234567890123}`)
	job.MustDeliver(t, s.feed("typed"))
	whole, document, list := "bigint(20)", "longtext", `["a","b"]`
	if s.kind == "mysql" {
		whole, document, list = "bigint", "json", `["a", "b"]`
	}
	s.want(t, s.types("typed"), s.pick(
		"name|TEXT; stock|INTEGER; price|REAL; sold|BOOLEAN; day|TEXT; at|TEXT; tags|TEXT; zip|TEXT; exact|TEXT",
		"name|text; stock|bigint; price|numeric; sold|boolean; day|date; at|timestamp with time zone; tags|jsonb; zip|text; exact|numeric",
		"name|longtext; stock|"+whole+"; price|decimal(22,2); sold|tinyint(1); day|date; at|longtext; tags|"+document+"; zip|longtext; exact|decimal(43,23)"))
	s.want(t, "SELECT name, stock, zip, exact, _job, _run FROM typed WHERE sold AND day = '2026-03-04'", "Tea|9007199254740993|007|0.12345678901234567890123|"+job.Run.Job+"|1")
	s.want(t, "SELECT price, at, tags, _run_started FROM typed", s.pick(
		`19.9|2026-03-04T05:06:07+01:00|["a","b"]|2026-01-02T15:04:05Z`,
		`19.90|2026-03-04T04:06:07Z|["a", "b"]|2026-01-02T15:04:05Z`,
		`19.90|2026-03-04T05:06:07+01:00|`+list+`|2026-01-02 15:04:05`))

	// MySQL's JSON, unlike the others', keeps numbers in 64 bits, so its column becomes text.
	const long = `[0.12345678901234567890123]`
	job = feedtest.NewJob(`{"v":[18446744073709551615,-9007199254740993,0.1,"0.12345678901234567890123"]}`, `{"v":`+long+`}`)
	job.MustDeliver(t, s.feed("nested"))
	s.want(t, "SELECT count(*) FROM nested WHERE v = '"+long+"'", "1")
}

func (s *subject) testGrowth(t *testing.T) {
	for _, item := range []string{
		`{"n":1,"price":10,"day":"2026-03-04","later":null,"tags":["a"]}`,
		`{"n":2,"price":10.5,"day":"yesterday","later":7,"tags":"b","late":"x"}`,
		`{"n":3,"price":0.125}`,
	} {
		feedtest.NewJob(item).MustDeliver(t, s.feed("growing"))
	}
	s.want(t, "SELECT day, later + 1, late FROM growing ORDER BY n", "2026-03-04|NULL|NULL; yesterday|8|x; NULL|NULL|NULL")
	s.want(t, "SELECT price FROM growing ORDER BY price", s.pick("0.125; 10; 10.5", "0.125; 10; 10.5", "0.125; 10.000; 10.500"))
	s.want(t, "SELECT tags FROM growing WHERE n = 2", s.pick("b", `"b"`, `"b"`))
}

func (s *subject) testOwnTable(t *testing.T) {
	s.exec(t, "CREATE TABLE own (code varchar(8) PRIMARY KEY, unitprice decimal(6,2), note varchar(8) NOT NULL DEFAULT 'new')",
		"INSERT INTO own VALUES ('a', 1, 'old')")
	f := s.feed("own")
	f.Fields = []skitter.FeedField{{Name: "sku", As: "code"}, {Name: "unitPrice"}}
	feedtest.NewKeyedJob("sku", `{"sku":"a","unitPrice":2.250}`, `{"sku":"b","unitPrice":"3.75"}`).MustDeliver(t, f)
	s.want(t, "SELECT code, unitprice, note FROM own ORDER BY code", "a|2.25|old; b|3.75|new")

	// An index that is not the key's must not merge two items.
	s.exec(t, "CREATE TABLE strict_urls (url varchar(20) UNIQUE)")
	err := feedtest.NewKeyedJob("sku", `{"sku":"a","url":"x"}`, `{"sku":"b","url":"x"}`).Deliver(feed.Options{}, feedtest.Good, s.feed("strict_urls"))
	feedtest.WantRefusal(t, err, "url")
	s.want(t, "SELECT count(*) FROM strict_urls", "0")

	switch s.kind {
	case "postgres":
		s.exec(t, "CREATE SCHEMA scraped", "CREATE TABLE scraped.lists (tags text[], sizes numeric(3,1)[], seen timestamp)")
		feedtest.NewJob(`{"tags":["a,b","\"\\",null],"sizes":[1.5],"seen":"2026-03-04 05:06:07"}`).MustDeliver(t, s.feed("scraped.lists"))
		s.want(t, "SELECT tags[1], tags[2], tags[3], sizes[1], seen, last_item FROM scraped.lists, scraped.skitter_cursors", `a,b|"\|NULL|1.5|2026-03-04T05:06:07Z|2`)
	case "mariadb", "mysql":
		s.exec(t, "CREATE TABLE unsafe (a int) ENGINE=MyISAM")
		feedtest.WantRefusal(t, feedtest.NewJob().Deliver(feed.Options{}, feedtest.Good, s.feed("unsafe")), "MyISAM", "InnoDB")
	}
}

func (s *subject) testMisfits(t *testing.T) {
	cases := [][2]string{
		{"integer", `10.5`}, {"integer", `"n/a"`}, {"integer", `"007"`}, {"bigint", `9223372036854775808`}, {"boolean", `"maybe"`},
		{"double precision", `0.12345678901234567890123`}, {"decimal(6,2)", `1e400`}, {"date", `"20260304"`},
	}
	if s.kind != "sqlite" { // which has no such limits
		cases = append(cases, [][2]string{
			{"smallint", `40000`}, {"decimal(6,2)", `1.005`}, {"decimal(6,2)", `10000`}, {"varchar(3)", `"abc  "`},
			{"date", `"01/02/2026"`}, {"date", `"2026-03-04T05:06:07Z"`}, {"timestamp(0)", `"2026-03-04T05:06:07.5Z"`},
		}...)
	}
	if s.kind == "postgres" {
		cases = append(cases, [][2]string{{"numeric(6,2)[]", `[1,1.005]`}, {"real[]", `[0.123456789]`}, {"date[]", `["01/02/2026"]`}, {"text[]", `"a"`}}...)
	}
	for i, c := range cases {
		table := fmt.Sprint("misfit", i)
		s.exec(t, "CREATE TABLE "+table+" (v "+c[0]+")")
		err := feedtest.NewKeyedJob("sku", `{"sku":"a"}`, `{"sku":"b","v":`+c[1]+`}`).Deliver(feed.Options{}, feedtest.Good, s.feed(table))
		feedtest.WantRefusal(t, err, `{"sku":"b"}`, c[1], `column "v"`)
		s.want(t, "SELECT count(*) FROM "+table, "0")
	}
}

func (s *subject) testWidening(t *testing.T) {
	f := s.feed("widened")
	feedtest.NewJob(`{"id":1,"n":5,"price":0.1,"sold":true,"code":7}`, `{"id":2,"n":-6,"price":2.5,"sold":false}`).MustDeliver(t, f)
	s.exec(t, "CREATE INDEX widened_id ON widened (id)")
	if s.kind == "sqlite" {
		s.exec(t, "CREATE INDEX widened_all ON widened (n, price, sold)", "CREATE VIEW prices AS SELECT price FROM widened")
	}
	feedtest.NewJob(`{"id":3,"n":8,"code":"8"}`, `{"id":4,"n":"007","price":"on request","sold":"maybe"}`).MustDeliver(t, f)
	feedtest.NewJob(`{"id":5,"n":9,"sold":true}`).MustDeliver(t, f)
	s.want(t, "SELECT id, n, price, sold, code + 1 FROM widened ORDER BY id",
		"1|5|0.1|true|8; 2|-6|2.5|false|NULL; 3|8|NULL|NULL|9; 4|007|on request|maybe|NULL; 5|9|NULL|true|NULL")
	s.want(t, "SELECT id FROM widened WHERE n = '5'", "1")
	if s.kind == "sqlite" {
		s.want(t, s.types("widened"), "id|INTEGER; n|TEXT; price|TEXT; sold|TEXT; code|INTEGER")
		s.want(t, "PRAGMA integrity_check", "ok")
		s.want(t, "SELECT count(price) FROM prices", "3")
	}
}

func (s *subject) testText(t *testing.T) {
	const table, quoted = "it's `a\" ?", "\"it's `a\"\" ?\""
	var log bytes.Buffer
	job := feedtest.NewJob("{\"x`\\\"); DROP TABLE t; -- ? $1\":\"'); DROP TABLE t; -- \\\\ 😀\\r\\n\",\"select\":\"a\\u0000b\\\\u0000\"}")
	if err := job.Deliver(feed.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, feedtest.Good, s.feed(table)); err != nil {
		t.Fatal(err)
	}
	s.want(t, "SELECT \"x`\"\"); DROP TABLE t; -- ? $1\" FROM "+quoted, "'); DROP TABLE t; -- \\ 😀\r\n")
	s.want(t, `SELECT "select" FROM `+quoted, "a"+s.pick("\x00", "\ufffd", "\x00")+`b\u0000`)
	if warned := strings.Contains(log.String(), "column=select"); warned != (s.kind == "postgres") {
		t.Errorf("the log says %q", &log)
	}
}

func (s *subject) testNames(t *testing.T) {
	cases := map[string]string{`{"":1}`: "empty", `{"_RUN":1}`: "skitter fills", `{"a":1,"A":2}`: "share a column", `{"a\u0000":1}`: "NUL"}
	if s.kind != "sqlite" {
		cases[`{"`+strings.Repeat("n", 65)+`":1}`] = "cannot name a column"
	}
	var wide []string
	for i := range 1001 {
		wide = append(wide, fmt.Sprintf(`"c%d":0`, i))
	}
	cases["{"+strings.Join(wide, ",")+"}"] = "past 1000 columns"
	for item, why := range cases {
		feedtest.WantRefusal(t, feedtest.NewJob(item).Deliver(feed.Options{}, feedtest.Good, s.feed("named")), why, "fields")
	}

	// The limit is the table's, however the items fall into writes. Truth values fit MySQL's row.
	full := "{" + strings.ReplaceAll(strings.Join(wide[:1000], ","), ":0", ":true") + "}"
	feedtest.NewJob(full).MustDeliver(t, s.feed("wide"))
	feedtest.WantRefusal(t, feedtest.NewJob(`{"late":true}`).Deliver(feed.Options{}, feedtest.Good, s.feed("wide")), `"late"`, "past 1000 columns")
	feedtest.NewJob(`{"c0":false}`).MustDeliver(t, s.feed("wide"))
	s.want(t, "SELECT count(*) FROM wide", "2")
}
