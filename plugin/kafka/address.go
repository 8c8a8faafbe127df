package kafka

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/skitter/skitter/internal/base/capped"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/web/remote"
	"github.com/skitter/skitter/settings"
)

var (
	topicName         = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)
	connectionOptions = []string{"broker", "tls", "ca", "cert", "key", "sasl", "compression"}
)

// An address is a checked kafka: URL.
type address struct {
	broker, topic string
	query         url.Values
	timeout       time.Duration
	connect       []kgo.Opt
	compressor    *compressor
}

// parseURL never quotes text, which may hold a password.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "kafka" {
		return nil, errors.New("write kafka://[USER:PASSWORD@]HOST[:PORT]/TOPIC, with any / ? # @ or % in the password escaped")
	}
	return u, remote.CheckParameters(u)
}

// newAddress accepts the options of any connection, and those in own.
func newAddress(u *url.URL, s *settings.Settings, own ...string) (*address, error) {
	a := &address{broker: u.Host, topic: strings.Trim(u.Path, "/"), query: u.Query(), timeout: max(s.Duration("KAFKA_TIMEOUT"), time.Second)}
	if u.Hostname() == "" || !topicName.MatchString(a.topic) {
		return nil, errors.New("write kafka://HOST[:PORT]/TOPIC; a topic's name has letters, digits, dots, hyphens and underscores")
	}
	known := slices.Concat(connectionOptions, own)
	for name := range a.query {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no option %q among %s%s", name, strings.Join(known, ", "), suggest.Hint(name, known))
		}
	}
	brokers := append(strings.Split(u.Host, ","), a.query["broker"]...)
	a.connect = []kgo.Opt{kgo.SeedBrokers(brokers...), kgo.ClientID("skitter")}
	var err error
	if a.compressor, err = newCompressor(a.query.Get("compression")); err != nil {
		return nil, err
	}
	config, err := tlsConfig(a.query)
	if err != nil {
		return nil, err
	}
	if config != nil {
		a.connect = append(a.connect, kgo.DialTLSConfig(config))
	}
	if u.User == nil && !a.query.Has("sasl") {
		return a, nil
	}
	password, _ := u.User.Password()
	mechanism, err := login(a.query.Get("sasl"), u.User.Username(), cmp.Or(password, s.String("KAFKA_PASSWORD")))
	a.connect = append(a.connect, kgo.SASL(mechanism))
	return a, err
}

func login(mechanism, user, password string) (sasl.Mechanism, error) {
	if user == "" || password == "" {
		return nil, errors.New("a login needs a user, as in kafka://USER@HOST/TOPIC, and a password in the URL or in KAFKA_PASSWORD")
	}
	switch strings.ToLower(mechanism) {
	case "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("say how to log in: add sasl=plain, sasl=scram-sha-256 or sasl=scram-sha-512 to the URL")
}

// tlsConfig returns nil for a connection in the clear.
func tlsConfig(query url.Values) (*tls.Config, error) {
	hasFiles := query.Has("ca") || query.Has("cert") || query.Has("key")
	on, err := strconv.ParseBool(cmp.Or(query.Get("tls"), strconv.FormatBool(hasFiles)))
	switch {
	case err != nil:
		return nil, fmt.Errorf("tls is true or false, not %q", query.Get("tls"))
	case !on && hasFiles:
		return nil, errors.New("ca, cert and key need TLS; leave out tls=false")
	case !on:
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if query.Has("ca") {
		pem, err := capped.Credential(query.Get("ca"))
		if err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca: %s holds no certificate in PEM form", query.Get("ca"))
		}
	}
	if query.Has("cert") || query.Has("key") {
		pair, err := capped.KeyPair(query.Get("cert"), cmp.Or(query.Get("key"), query.Get("cert")))
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
