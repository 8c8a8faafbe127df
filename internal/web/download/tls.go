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

func newTLSConfig(cfg Config) (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify: !cfg.VerifyCertificates,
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

	if cfg.CAFile != "" {
		pem, err := readPEM(cfg.CAFile)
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
	certPEM, err := readPEM(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	keyPEM, err := readPEM(keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return cert, fmt.Errorf("%s and %s must be a PEM certificate and its unencrypted key: %w", certFile, keyFile, err)
	}
	return cert, nil
}

// readPEM drops a byte order mark, behind which the first block would go unseen.
func readPEM(path string) ([]byte, error) {
	data, err := capped.Credential(path)
	return []byte(strings.TrimPrefix(string(data), "\ufeff")), err
}

func (d *dialer) handshake(ctx context.Context, over net.Conn, host string, offerHTTP2 bool) (*tls.Conn, error) {
	config := d.tls.Clone()
	config.ServerName, config.NextProtos = host, []string{"http/1.1"}
	if offerHTTP2 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	secured := tls.Client(over, config)
	err := secured.HandshakeContext(ctx)
	switch {
	case err == nil:
		return secured, nil
	case ctx.Err() != nil:
		return nil, errorf(KindTimeout, "the TLS handshake with %s took longer than %v", host, d.timeout)
	}
	return nil, tlsError(host, err)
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
