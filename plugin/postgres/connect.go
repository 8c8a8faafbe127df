package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/skitter/skitter/internal/base/userfile"
	"github.com/skitter/skitter/internal/feed"
)

func open(u *url.URL) (*sql.DB, error) {
	config, err := configure(*u)
	if err != nil {
		return nil, feed.Refusef("not a usable PostgreSQL address: %w", err)
	}
	return stdlib.OpenDB(*config), nil
}

func configure(u url.URL) (*pgx.ConnConfig, error) {
	query := u.Query()
	for _, name := range []string{"passfile", "servicefile", "sslcert", "sslkey", "sslrootcert"} {
		if query.Has(name) {
			query.Set(name, userfile.ExpandHome(query.Get(name)))
		}
	}
	// Without a host, pgx would choose the local socket.
	if addresses := cmp.Or(query.Get("hostaddr"), os.Getenv("PGHOSTADDR")); addresses != "" && u.Hostname()+query.Get("host")+os.Getenv("PGHOST") == "" {
		query.Set("host", addresses)
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), errors.New("check its parameters")) // the error itself quotes the URL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 15*time.Second)
	// A named statement would outlive a change of columns, and confuse a pooler.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	p := parameters(config.RuntimeParams)
	p["application_name"] = cmp.Or(p["application_name"], p.take("fallback_application_name", ""), "skitter")
	p["client_encoding"] = "UTF8"
	c := &config.Config
	return config, errors.Join(p.checkUnsupported(), p.applyKeepalives(c), p.applyTLSVersions(c), p.applyHostAddresses(c), p.applyHostOrder(c))
}

// parameters are those that pgx does not know. It would send them to the server as
// settings, so the ones that libpq handles itself must be taken out.
type parameters map[string]string

// take removes a parameter. If it is absent, the value is that of libpq's variable.
func (p parameters) take(name, variable string) string {
	value := cmp.Or(p[name], os.Getenv(variable))
	delete(p, name)
	return value
}

// checkUnsupported refuses the protections that pgx cannot give, and drops mere preferences.
func (p parameters) checkUnsupported() (err error) {
	for _, name := range []string{"gsslib", "gssdelegation", "sslcompression", "tcp_user_timeout"} {
		delete(p, name)
	}
	if mode := p.take("gssencmode", "PGGSSENCMODE"); !slices.Contains([]string{"", "disable", "prefer"}, mode) {
		err = errors.New("gssencmode must be disable or prefer, since skitter has no GSSAPI encryption; use sslmode instead")
	}
	for _, name := range []string{"requirepeer", "sslcrl", "sslcrldir"} {
		if p.take(name, "") != "" {
			err = fmt.Errorf("skitter cannot make the check that %s asks for; remove it", name)
		}
	}
	return err
}

func (p parameters) applyKeepalives(c *pgconn.Config) error {
	var values [4]int
	for i, parameter := range [][2]string{{"keepalives", "1"}, {"keepalives_idle", "0"}, {"keepalives_interval", "0"}, {"keepalives_count", "0"}} {
		var err error
		if values[i], err = strconv.Atoi(cmp.Or(p.take(parameter[0], ""), parameter[1])); err != nil {
			return fmt.Errorf("%s must be a whole number", parameter[0])
		}
	}
	dialer := &net.Dialer{Timeout: c.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable: values[0] != 0, Idle: time.Duration(values[1]) * time.Second, Interval: time.Duration(values[2]) * time.Second, Count: values[3],
	}}
	c.DialFunc = dialer.DialContext
	return nil
}

var tlsVersions = map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}

func (p parameters) applyTLSVersions(c *pgconn.Config) error {
	oldest, okOldest := tlsVersions[strings.ToLower(p.take("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"))]
	newest, okNewest := tlsVersions[strings.ToLower(p.take("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"))]
	if !okOldest || !okNewest {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version are TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3")
	}
	for _, target := range targets(c) {
		if target.TLSConfig != nil {
			target.TLSConfig.MinVersion, target.TLSConfig.MaxVersion = oldest, newest
		}
	}
	return nil
}

// targets lists what pgx tries in turn: each host, with and without TLS if sslmode allows both.
func targets(c *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

// byHost groups the targets that differ only in TLS.
func byHost(c *pgconn.Config) (hosts [][]*pgconn.FallbackConfig) {
	for _, target := range targets(c) {
		if n := len(hosts); n == 0 || hosts[n-1][0].Host != target.Host || hosts[n-1][0].Port != target.Port {
			hosts = append(hosts, nil)
		}
		hosts[len(hosts)-1] = append(hosts[len(hosts)-1], target)
	}
	return hosts
}

// applyHostAddresses puts hostaddr in place of DNS. The host's name is still the one
// that its certificate must have.
func (p parameters) applyHostAddresses(c *pgconn.Config) error {
	list := p.take("hostaddr", "PGHOSTADDR")
	if list == "" {
		return nil
	}
	addresses, hosts := strings.Split(list, ","), byHost(c)
	if len(addresses) != len(hosts) {
		return errors.New("hostaddr needs one address for each host")
	}
	byName := map[string][]string{}
	for i, address := range addresses {
		if _, err := netip.ParseAddr(address); err == nil {
			byName[hosts[i][0].Host] = append(byName[hosts[i][0].Host], address)
		} else if address != "" {
			return errors.New("hostaddr must be an IP address; put a name in host")
		}
	}
	lookup := c.LookupFunc
	c.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		if known := byName[host]; known != nil {
			return known, nil
		}
		return lookup(ctx, host)
	}
	return nil
}

func (p parameters) applyHostOrder(c *pgconn.Config) error {
	switch p.take("load_balance_hosts", "PGLOADBALANCEHOSTS") {
	case "", "disable":
		return nil
	case "random":
		hosts := byHost(c)
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
		all := slices.Concat(hosts...)
		c.Host, c.Port, c.TLSConfig, c.Fallbacks = all[0].Host, all[0].Port, all[0].TLSConfig, all[1:]
		return nil
	}
	return errors.New("load_balance_hosts is disable or random")
}
