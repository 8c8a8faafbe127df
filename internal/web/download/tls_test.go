package download

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func serveTLS(t testing.TB, handler http.HandlerFunc, config *tls.Config) *httptest.Server {
	s := httptest.NewUnstartedServer(handler)
	s.TLS, s.EnableHTTP2 = config, true
	if config == nil {
		s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func certPEM(s *httptest.Server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

func trusting(t testing.TB, s *httptest.Server) Config {
	return Config{VerifyCertificates: true, CAFile: writeFile(t, "ca.pem", certPEM(s)), HTTP2: true}
}

func TestCertificatesAreVerified(t *testing.T) {
	s := serveTLS(t, echo, nil)
	r := Request{URL: s.URL + "/"}
	e := wantFailure(t, newClient(t, Config{VerifyCertificates: true}), r, KindTLS, "DOWNLOAD_CA_FILE")
	if e.Temporary() || e.Sent() {
		t.Errorf("%#v", e)
	}
	wantBody(t, newClient(t, Config{}), r, "/")

	c := newClient(t, trusting(t, s))
	if resp := wantBody(t, c, r, "/"); len(resp.TLS.VerifiedChains) == 0 {
		t.Error("no verified chain")
	}
	resolveToLoopback(c)
	wantFailure(t, c, Request{URL: strings.Replace(r.URL, "127.0.0.1", "other.test", 1)}, KindTLS, "DOWNLOAD_VERIFY_CERTIFICATES")

	fromNotepad := writeFile(t, "ca.pem", "\ufeff"+strings.ReplaceAll(certPEM(s), "\n", "\r\n"))
	wantBody(t, newClient(t, Config{VerifyCertificates: true, CAFile: fromNotepad}), r, "/")
}

func TestClientCertificates(t *testing.T) {
	s := serveTLS(t, echo, &tls.Config{ClientAuth: tls.RequireAnyClientCert})
	der, err := x509.MarshalPKCS8PrivateKey(s.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	cert, key := certPEM(s), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	r := Request{URL: s.URL + "/"}
	wantBody(t, newClient(t, Config{ClientCertFile: writeFile(t, "c.pem", cert), ClientKeyFile: writeFile(t, "k.pem", key)}), r, "/")
	wantBody(t, newClient(t, Config{ClientCertFile: writeFile(t, "both.pem", key+cert)}), r, "/")
	wantFailure(t, newClient(t, Config{}), r, KindTLS, "client certificate")
}

func TestUnusableCertificateFiles(t *testing.T) {
	junk := writeFile(t, "junk.pem", "junk")
	for mention, cfg := range map[string]Config{
		"DOWNLOAD_CA_FILE: open":  {CAFile: junk + ".missing"},
		"holds no PEM":            {CAFile: junk},
		"unencrypted key":         {ClientCertFile: junk},
		"without its certificate": {ClientKeyFile: junk},
	} {
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want %q", err, mention)
		}
	}
}

func TestServersWithOnlyRSAKeyExchange(t *testing.T) {
	s := serveTLS(t, echo, &tls.Config{
		MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}, NextProtos: []string{"http/1.1"},
	})
	wantBody(t, newClient(t, trusting(t, s)), Request{URL: s.URL + "/"}, "/")
}

func TestOldServersAreReachedOnlyByChoice(t *testing.T) {
	for _, suite := range []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA} {
		s := serveTLS(t, echo, &tls.Config{
			MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS10, CipherSuites: []uint16{suite, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
			NextProtos: []string{"http/1.1"},
		})
		cfg, r := trusting(t, s), Request{URL: s.URL + "/"}
		if wantFailure(t, newClient(t, cfg), r, KindTLS, "DOWNLOAD_TLS_MIN_VERSION").Temporary() {
			t.Error("a retry cannot help")
		}
		cfg.MinTLSVersion = "TLSv1.0"
		wantBody(t, newClient(t, cfg), r, "/")
	}
}

func TestHandshakeFailures(t *testing.T) {
	plain := serve(t, func(p peer) { p.say(ok); p.hang() })
	wantFailure(t, newClient(t, Config{}), Request{URL: "https://" + plain.addr}, KindTLS, "expect http:")
	silent := serve(t, peer.hang)
	c := newClient(t, Config{ConnectTimeout: 50 * time.Millisecond})
	if wantFailure(t, c, Request{URL: "https://" + silent.addr}, KindTimeout, "50ms").Sent() {
		t.Error("nothing was sent")
	}
}
