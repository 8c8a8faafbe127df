package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/skitter/skitter/internal/base/capped"
)

var tlsVersions = map[string]uint16{"1.0": tls.VersionTLS10, "1.1": tls.VersionTLS11, "1.2": tls.VersionTLS12, "1.3": tls.VersionTLS13}

func newTLSConfig(cfg Config) (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify: !cfg.VerifyCertificates,
		MinVersion:         cmp.Or(tlsVersions[strings.TrimPrefix(cfg.MinTLSVersion, "TLSv")], tls.VersionTLS12),
		ClientSessionCache: tls.NewLRUClientSessionCache(1024),
		// Some servers ask for a client certificate this way, and browsers go along.
		Renegotiation: tls.RenegotiateOnceAsClient,
	}
	// Browsers still offer RSA key exchange, which is all that some old servers have.
	for _, suite := range tls.CipherSuites() {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	config.CipherSuites = append(config.CipherSuites,
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
	if config.MinVersion < tls.VersionTLS12 {
		// Servers of that age may have no AES at all.
		config.CipherSuites = append(config.CipherSuites, tls.TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA, tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA)
	}

	if cfg.CAFile != "" {
		pem, err := capped.Credential(cfg.CAFile)
		if err != nil {
			return nil, fmt.Errorf("DOWNLOAD_CA_FILE: %w", err)
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("DOWNLOAD_CA_FILE: %s holds no PEM certificate; if it is DER, convert it with openssl x509 -inform der", cfg.CAFile)
		}
	}
	if cfg.ClientCertFile != "" || cfg.ClientKeyFile != "" {
		cert, err := loadKeyPair(cfg.ClientCertFile, cmp.Or(cfg.ClientKeyFile, cfg.ClientCertFile))
		if err != nil {
			return nil, fmt.Errorf("client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return config, nil
}

func loadKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	if certFile == "" {
		return tls.Certificate{}, fmt.Errorf("the key %s was given without its certificate", keyFile)
	}
	certPEM, err := capped.Credential(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	keyPEM, err := capped.Credential(keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return cert, fmt.Errorf("%s and %s must be a PEM certificate and its unencrypted key: %w", certFile, keyFile, err)
	}
	return cert, nil
}

// tlsOptions are the parts of a handshake that depend on the server.
type tlsOptions struct {
	offerHTTP2    bool
	profile       Profile
	intermediates []*x509.Certificate // that the server is known to leave out
}

func (d *dialer) handshake(ctx context.Context, over net.Conn, host string, options tlsOptions) (net.Conn, *tls.ConnectionState, error) {
	config := d.tls.Clone()
	config.ServerName, config.NextProtos = host, []string{"http/1.1"}
	if options.offerHTTP2 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	var chains [][]*x509.Certificate
	if options.intermediates != nil {
		// crypto/tls takes no extra intermediates, so its check is replaced by ours.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) (err error) {
			chains, err = d.verify(host, state.PeerCertificates, options.intermediates)
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	shake := ownHandshake
	if options.profile != nil {
		shake = options.profile.Handshake
	}
	secured, state, err := shake(ctx, over, config)
	switch {
	case err == nil:
		if chains != nil {
			state.VerifiedChains = chains
		}
		return secured, state, nil
	case ctx.Err() != nil:
		return nil, nil, errorf(KindTimeout, "the TLS handshake with %s took longer than %v", host, d.timeout)
	}
	return nil, nil, tlsError(host, err)
}

func ownHandshake(ctx context.Context, over net.Conn, config *tls.Config) (net.Conn, *tls.ConnectionState, error) {
	secured := tls.Client(over, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, nil, err
	}
	return secured, new(secured.ConnectionState()), nil
}

// isAlert reports whether err is the server's own refusal, sent as a TLS alert.
func isAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

func tlsError(host string, err error) *Error {
	var advice string
	switch {
	case is[x509.UnknownAuthorityError](err):
		advice = "; trust its issuer with DOWNLOAD_CA_FILE, or skip the check with DOWNLOAD_VERIFY_CERTIFICATES=false"
	case is[*tls.CertificateVerificationError](err):
		advice = "; DOWNLOAD_VERIFY_CERTIFICATES=false skips the check"
	case mentions(err, "protocol version"):
		advice = "; if the server is older than TLS 1.2, set DOWNLOAD_TLS_MIN_VERSION=TLSv1.0"
	case mentions(err, "negative serial number"):
		// Only a main module can allow these. Skitter's go.mod does, and so does a project's.
		advice = "; add the line \"godebug x509negativeserial=1\" to this program's go.mod"
	case is[tls.RecordHeaderError](err):
		advice = "; the port may expect http: rather than https:"
	case isAlert(err) && strings.Contains(err.Error(), "certificate"):
		advice = "; the server wants a client certificate that it trusts"
	}
	e := errorf(KindTLS, "TLS with %s failed: %w%s", host, err, advice)
	e.permanent = advice != ""
	return e
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
