package download

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/web/weburl"
)

// Many servers send their own certificate without the intermediate one that signed
// it. Browsers download the intermediate from the URL in the certificate (RFC 5280,
// Authority Information Access), so the sites' owners never notice. A downloaded
// certificate is only a link in the chain, which must still end at a trusted root.

// The limits of completing one chain. Whoever runs the server chooses the URLs.
const (
	maxIssuerDownloads = 5
	maxIssuerRedirects = 3
	maxIssuerSize      = 64 << 10
)

// open connects along the exchange's route, and completes the server's chain if it must.
func (c *Client) open(x *exchange, offerHTTP2 bool) (*conn, error) {
	options := tlsOptions{offerHTTP2: offerHTTP2, profile: x.profile, intermediates: c.intermediates.get(x.route.endpoint())}
	cn, err := c.dialer.open(x.ctx, x.route, options)
	failure, _ := errors.AsType[*Error](err)
	unverified, _ := errors.AsType[*tls.CertificateVerificationError](err)
	if unverified == nil || failure.Kind != KindTLS || !is[x509.UnknownAuthorityError](err) {
		return cn, err
	}
	options.intermediates, err = c.missingIssuers(x, unverified.UnverifiedCertificates)
	if err != nil {
		cause, _ := errors.AsType[*Error](err)
		failure = errorf(KindTLS, "%w; the missing certificate of its issuer could not be downloaded: %v", failure, err)
		failure.permanent = !cause.Temporary()
	}
	if options.intermediates == nil {
		return nil, failure
	}
	c.intermediates.set(x.route.endpoint(), options.intermediates)
	return c.dialer.open(x.ctx, x.route, options)
}

// missingIssuers returns the certificates with which the presented chain verifies.
// If there are none, it returns nil and the *Error of any download that failed.
func (c *Client) missingIssuers(x *exchange, presented []*x509.Certificate) (found []*x509.Certificate, failed error) {
	var queue, seen []string
	addURLs := func(certs []*x509.Certificate) {
		for _, cert := range certs {
			for _, raw := range cert.IssuingCertificateURL {
				if url, err := weburl.Parse(raw); err == nil && isPlainHTTP(url) && len(seen) < maxIssuerDownloads && !slices.Contains(seen, url) {
					queue, seen = append(queue, url), append(seen, url)
				}
			}
		}
	}
	addURLs(presented)
	for ; len(queue) > 0; queue = queue[1:] {
		issuers, err := c.issuersAt(x, queue[0])
		if err != nil {
			failed = err
		}
		found = append(found, issuers...)
		if _, err := c.dialer.verify(x.route.host, presented, found); err == nil {
			return found, nil
		}
		addURLs(issuers)
	}
	return nil, failed
}

// isPlainHTTP admits the only scheme that browsers use for this. An https URL
// could need a download of its own, and a file URL would read this machine's disk.
func isPlainHTTP(url string) bool { return strings.HasPrefix(url, "http://") }

// An issuerFile is what one URL serves. Many connections may want it at once.
type issuerFile struct {
	lock  chan struct{}
	certs []*x509.Certificate
}

func (c *Client) issuersAt(x *exchange, url string) ([]*x509.Certificate, error) {
	file := c.issuerFiles.update(url, func(known *issuerFile) *issuerFile {
		if known != nil {
			return known
		}
		return &issuerFile{lock: make(chan struct{}, 1)}
	})
	select {
	case file.lock <- struct{}{}:
		defer func() { <-file.lock }()
	case <-x.ctx.Done():
		return nil, x.interruption()
	}
	if file.certs != nil {
		return file.certs, nil
	}
	// The download takes the same proxy, local address and address guard as the request.
	r := Request{URL: url, Proxy: x.Proxy, BindAddress: x.BindAddress, Timeout: c.dialer.timeout, MaxSize: maxIssuerSize}
	if login := x.route.proxy.authorization; login != "" {
		r.Header = http.Header{"Proxy-Authorization": {login}}
	}
	var err error
	file.certs, err = c.downloadCertificates(x.ctx, r)
	return file.certs, err
}

func (c *Client) downloadCertificates(ctx context.Context, r Request) ([]*x509.Certificate, error) {
	for redirects := 0; ; redirects++ {
		resp, err := c.Do(ctx, &r)
		if err != nil {
			return nil, fmt.Errorf("%.200s: %w", weburl.Redacted(r.URL), err)
		}
		if resp.Status/100 == 3 && redirects < maxIssuerRedirects {
			if next, err := weburl.NewBase(r.URL, nil).Resolve(resp.Header.Get("Location")); err == nil && isPlainHTTP(next) {
				r.URL = next
				continue
			}
		}
		if certs := parseCertificates(resp.Body); resp.Status == http.StatusOK && len(certs) > 0 {
			return certs, nil
		}
		failure := errorf(KindTLS, "%.200s answered %d with no certificate", weburl.Redacted(r.URL), resp.Status)
		failure.permanent = resp.Status < http.StatusInternalServerError && resp.Status != http.StatusTooManyRequests
		return nil, failure
	}
}

// parseCertificates reads the forms that authorities publish: DER, a PKCS #7
// bundle (.p7c), or either of them as PEM.
func parseCertificates(data []byte) (certs []*x509.Certificate) {
	block, rest := pem.Decode(data)
	if block == nil {
		return parseDER(data)
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		certs = append(certs, parseDER(block.Bytes)...)
	}
	return certs
}

func parseDER(der []byte) []*x509.Certificate {
	var bundle struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(der, &bundle); err == nil {
		der = bundle.Signed.Certificates.Bytes
	}
	certs, _ := x509.ParseCertificates(der) // nil if it is something else
	return certs
}

// verify checks a chain as crypto/tls does, with more intermediates to choose from.
func (d *dialer) verify(host string, presented, extra []*x509.Certificate) ([][]*x509.Certificate, error) {
	options := x509.VerifyOptions{DNSName: host, Roots: d.tls.RootCAs, Intermediates: x509.NewCertPool()}
	for _, cert := range slices.Concat(presented[1:], extra) {
		options.Intermediates.AddCert(cert)
	}
	chains, err := presented[0].Verify(options)
	if err != nil {
		return nil, &tls.CertificateVerificationError{UnverifiedCertificates: presented, Err: err}
	}
	return chains, nil
}
