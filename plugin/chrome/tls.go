package chrome

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"

	utls "github.com/refraction-networking/utls"
)

func (profile) Handshake(ctx context.Context, over net.Conn, config *tls.Config) (net.Conn, *tls.ConnectionState, error) {
	hello, err := utls.UTLSIdToSpec(utls.HelloChrome_133)
	if err != nil {
		return nil, nil, err
	}
	if !slices.Contains(config.NextProtos, "h2") {
		hello.Extensions = slices.DeleteFunc(hello.Extensions, func(e utls.TLSExtension) bool {
			if alpn, ok := e.(*utls.ALPNExtension); ok {
				alpn.AlpnProtocols = config.NextProtos
			}
			_, forHTTP2 := e.(*utls.ApplicationSettingsExtensionNew)
			return forHTTP2
		})
	}
	secured := utls.UClient(over, translate(config), utls.HelloCustom)
	if err := secured.ApplyPreset(&hello); err != nil {
		return nil, nil, err
	}
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, nil, standardError(err)
	}
	return secured, new(standardState(secured.ConnectionState())), nil
}

func translate(config *tls.Config) *utls.Config {
	translated := &utls.Config{ServerName: config.ServerName, RootCAs: config.RootCAs, InsecureSkipVerify: config.InsecureSkipVerify}
	for _, cert := range config.Certificates {
		translated.Certificates = append(translated.Certificates, utls.Certificate{Certificate: cert.Certificate, PrivateKey: cert.PrivateKey, Leaf: cert.Leaf})
	}
	translated.VerifyConnection = func(state utls.ConnectionState) error {
		if state.Version < config.MinVersion { // the hello always offers TLS 1.2
			return errors.New("the server's TLS is older than DOWNLOAD_TLS_MIN_VERSION")
		}
		if config.VerifyConnection == nil {
			return nil
		}
		return config.VerifyConnection(standardState(state))
	}
	return translated
}

func standardState(s utls.ConnectionState) tls.ConnectionState {
	return tls.ConnectionState{
		Version: s.Version, HandshakeComplete: s.HandshakeComplete, DidResume: s.DidResume, CipherSuite: s.CipherSuite,
		NegotiatedProtocol: s.NegotiatedProtocol, ServerName: s.ServerName, PeerCertificates: s.PeerCertificates, VerifiedChains: s.VerifiedChains,
		SignedCertificateTimestamps: s.SignedCertificateTimestamps, OCSPResponse: s.OCSPResponse,
	}
}

// standardError lets the client give its usual advice, and complete a chain of certificates.
func standardError(err error) error {
	if unverified, ok := errors.AsType[*utls.CertificateVerificationError](err); ok {
		return &tls.CertificateVerificationError{UnverifiedCertificates: unverified.UnverifiedCertificates, Err: unverified.Err}
	}
	if record, ok := errors.AsType[utls.RecordHeaderError](err); ok {
		return tls.RecordHeaderError{Msg: record.Msg, RecordHeader: record.RecordHeader}
	}
	return err
}
