package postgres

import (
	"net/url"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

func TestLibpqsParameters(t *testing.T) {
	server, _ := url.Parse(testenv.Postgres(t).URL)
	local := "postgres://postgres@" + server.Host + "/postgres?"
	for address, want := range map[string]string{
		local + "keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=5&tcp_user_timeout=9000": "skitter",
		local + "keepalives=0&gssencmode=disable&sslcompression=0&ssl_min_protocol_version=TLSv1.2":               "skitter",
		local + "gssencmode=prefer&load_balance_hosts=random&fallback_application_name=nightly%20run":             "nightly run",
		"postgres://postgres@db.invalid:" + server.Port() + "/postgres?hostaddr=127.0.0.1":                        "skitter",
		"postgres:///postgres?user=postgres&hostaddr=127.0.0.1&port=" + server.Port():                             "skitter",

		local + "gssencmode=require":       "no GSSAPI encryption",
		local + "sslcrl=revoked.pem":       "cannot make the check",
		local + "keepalives=yes":           "keepalives must be",
		local + "hostaddr=db.invalid":      "must be an IP address",
		local + "hostaddr=127.0.0.1,::1":   "one address for each host",
		local + "keepalives_are_unknown=1": "unrecognized configuration parameter",
	} {
		u, _ := url.Parse(address)
		var got string
		db, err := open(u)
		if err == nil {
			err = db.QueryRowContext(t.Context(), "SHOW application_name").Scan(&got)
			db.Close()
		}
		if got != want && (err == nil || !strings.Contains(err.Error(), want) || want == "skitter") {
			t.Errorf("%s: got %q, %v; want %s", address, got, err, want)
		}
	}
}
