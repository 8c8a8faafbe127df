package download

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
)

type issued struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func (i issued) pem() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.cert.Raw}))
}

// issue makes a certificate that is good as an authority and for 127.0.0.1. With no issuer it is a root.
func issue(t *testing.T, name string, by *issued, issuerURLs ...string) *issued {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	made := &issued{key: key, cert: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		IPAddresses: []net.IP{{127, 0, 0, 1}}, DNSNames: []string{"shop.test"}, IssuingCertificateURL: issuerURLs,
	}}
	if by == nil {
		by = made
	}
	der, err := x509.CreateCertificate(rand.Reader, made.cert, by.cert, &key.PublicKey, by.key)
	if err == nil {
		made.cert, err = x509.ParseCertificate(der)
	}
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func serveLeaf(t *testing.T, leaf *issued) *httptest.Server {
	return serveTLS(t, echo, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.cert.Raw}, PrivateKey: leaf.key}}})
}

// authority publishes certificates, and counts the requests for them.
type authority struct {
	*httptest.Server
	files sync.Map
	asked atomic.Int32
}

func newAuthority(t *testing.T) *authority {
	a := &authority{}
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.asked.Add(1)
		if to, moved := strings.CutPrefix(r.URL.Path, "/moved"); moved {
			http.Redirect(w, r, to, http.StatusFound)
		} else if file, ok := a.files.Load(r.URL.Path); ok {
			_, _ = w.Write(file.([]byte))
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(a.Close)
	return a
}

func (a *authority) publish(path string, content []byte) string {
	a.files.Store(path, content)
	return a.URL + path
}

func trustingRoot(t *testing.T, root *issued) Config {
	return Config{VerifyCertificates: true, CAFile: writeFile(t, "root.pem", root.pem())}
}

func TestMissingIntermediatesAreDownloadedOnce(t *testing.T) {
	a, root := newAuthority(t), issue(t, "root", nil)
	upper := issue(t, "upper", root)
	lower := issue(t, "lower", upper, a.publish("/upper.pem", []byte(upper.pem())))
	a.publish("/lower.der", lower.cert.Raw)
	s := serveLeaf(t, issue(t, "leaf", lower, "ldap://directory.test/x", a.URL+"/moved/lower.der"))
	c := newClient(t, trustingRoot(t, root))
	var done sync.WaitGroup
	for range 8 {
		done.Go(func() {
			resp, err := c.Do(t.Context(), &Request{URL: s.URL})
			if err != nil || len(resp.TLS.VerifiedChains[0]) != 4 {
				t.Errorf("%+v, %v", resp, err)
			}
		})
	}
	done.Wait()
	if a.asked.Load() != 3 {
		t.Errorf("the authority was asked %d times, for a redirect and two certificates", a.asked.Load())
	}
	resolveToLoopback(c)
	wantFailure(t, c, Request{URL: strings.Replace(s.URL, "127.0.0.1", "other.test", 1)}, KindTLS, "not other.test")
}

func TestAnIntermediateInAPKCS7Bundle(t *testing.T) {
	a, root := newAuthority(t), issue(t, "root", nil)
	middle := issue(t, "middle", root)
	bundle, err := exec.Command(testenv.Program(t, "openssl"), "crl2pkcs7", "-nocrl", "-outform", "der", "-certfile", writeFile(t, "m.pem", middle.pem())).Output()
	if err != nil {
		t.Fatal(err)
	}
	s := serveLeaf(t, issue(t, "leaf", middle, a.publish("/middle.p7c", bundle)))
	mustDo(t, newClient(t, trustingRoot(t, root)), Request{URL: s.URL})
}

func TestADownloadedCertificateIsNotTrusted(t *testing.T) {
	a, root := newAuthority(t), issue(t, "root", nil)
	c := newClient(t, trustingRoot(t, root))
	stranger := issue(t, "stranger", nil, a.URL+"/stranger")
	s := serveLeaf(t, issue(t, "leaf", stranger, a.publish("/stranger", stranger.cert.Raw)))
	if wantFailure(t, c, Request{URL: s.URL}, KindTLS, "unknown authority").Temporary() {
		t.Error("a retry cannot help")
	}

	middle := issue(t, "middle", root)
	s = serveLeaf(t, issue(t, "leaf", middle, "file://"+filepath.ToSlash(writeFile(t, "m.pem", middle.pem()))))
	wantFailure(t, c, Request{URL: s.URL}, KindTLS, "unknown authority")

	s = serveLeaf(t, issue(t, "leaf", middle, a.URL+"/later"))
	if !wantFailure(t, c, Request{URL: s.URL}, KindTLS, "answered 503").Temporary() {
		t.Error("the authority may come back")
	}
	a.publish("/later", middle.cert.Raw)
	mustDo(t, c, Request{URL: s.URL})
}

func TestAnIntermediateIsDownloadedUnderTheRequestsGuards(t *testing.T) {
	a, root := newAuthority(t), issue(t, "root", nil)
	middle := issue(t, "middle", root)
	s := serveLeaf(t, issue(t, "leaf", middle, a.publish("/middle", middle.cert.Raw)))
	asked := make(chan string, 9)
	proxy := serve(t, func(p peer) {
		origin := a.Server
		if start, _ := p.in.Peek(7); string(start) == "CONNECT" {
			origin = s
		}
		httpProxy(origin, asked)(p)
	})
	cfg, r := trustingRoot(t, root), Request{URL: "https://shop.test/", Proxy: proxyLogin + proxy.addr}
	cfg.DenyPrivate = true
	wantFailure(t, newClient(t, cfg), r, KindTLS, "DOWNLOAD_DENY_PRIVATE")
	if a.asked.Load() != 0 {
		t.Error("a private address was asked")
	}
	cfg.DenyPrivate = false
	mustDo(t, newClient(t, cfg), r)
	if _, _, third := <-asked, <-asked, <-asked; third != a.URL+"/middle" {
		t.Errorf("the proxy was asked for %s", third)
	}
}

func TestANegativeSerialNumber(t *testing.T) {
	file := filepath.Join(t.TempDir(), "both.pem")
	output, err := exec.Command(testenv.Program(t, "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
		"-set_serial", "-5", "-subj", "/CN=x", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", file, "-out", file).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	pair, err := loadKeyPair(file, file)
	if err != nil {
		t.Fatal(err)
	}
	s := serveTLS(t, echo, &tls.Config{Certificates: []tls.Certificate{pair}})
	mustDo(t, newClient(t, Config{VerifyCertificates: true, CAFile: file}), Request{URL: s.URL})
}

func FuzzParseCertificates(f *testing.F) {
	f.Add([]byte("-----BEGIN PKCS7-----\nMAA=\n-----END PKCS7-----\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, cert := range parseCertificates(data) {
			if len(cert.Raw) > len(data) {
				t.Errorf("%d bytes hold a certificate of %d", len(data), len(cert.Raw))
			}
		}
	})
}
