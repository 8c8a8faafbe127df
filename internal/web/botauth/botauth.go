// Package botauth proves who a crawler is, by Web Bot Auth: HTTP Message Signatures (RFC 9421)
// with an Ed25519 key whose public half is published in a directory on the crawler's own site.
//
// It touches neither disk nor network, and no error of it holds any part of a key.
package botauth

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/web/weburl"
)

// DirectoryPath is where on the agent's origin a verifier looks for its keys.
const DirectoryPath = "/.well-known/http-message-signatures-directory"

const (
	// requestLife allows for a wait for the host's turn after signing, and for clocks that differ.
	requestLife = 10 * time.Minute
	// DirectoryLife is long because a static server cannot sign each answer.
	DirectoryLife = 365 * 24 * time.Hour
)

// A Signer signs as one agent. It is safe for concurrent use.
type Signer struct {
	key   ed25519.PrivateKey
	agent string // an https origin
	x, id string // the public key and its JWK thumbprint (RFC 8037, A.3)
}

// NewKey returns a new private key, as PKCS #8 in PEM.
func NewKey() []byte {
	_, key, _ := ed25519.GenerateKey(nil)      // crypto/rand cannot fail
	der, _ := x509.MarshalPKCS8PrivateKey(key) // nor can this, for Ed25519
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// ParseAgent returns the origin of the site that serves the directory. It takes the
// origin, the directory's whole URL, or a bare host name.
func ParseAgent(agent string) (string, error) {
	agent = strings.TrimSpace(agent)
	if !strings.Contains(agent, "://") {
		agent = "https://" + agent
	}
	url, err := weburl.Parse(agent)
	if err != nil || weburl.Scheme(url) != "https" || strings.ContainsAny(url, `"@`) || weburl.Target(url) != "/" && weburl.Target(url) != DirectoryPath {
		return "", errors.New("give the https address of the site that serves your key directory, with no path, such as https://bot.example.com")
	}
	return weburl.Origin(url), nil
}

// NewSigner takes a key as [NewKey] makes it, and an agent as [ParseAgent] returns it.
func NewSigner(keyPEM []byte, agent string) (*Signer, error) {
	var key ed25519.PrivateKey
	if block, _ := pem.Decode(keyPEM); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		key, _ = parsed.(ed25519.PrivateKey)
	}
	if key == nil {
		return nil, errors.New("it holds no unencrypted Ed25519 private key in PEM; make one with skitter genkey")
	}
	s := &Signer{key: key, agent: agent, x: base64.RawURLEncoding.EncodeToString(key.Public().(ed25519.PublicKey))}
	thumbprint := sha256.Sum256([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + s.x + `"}`))
	s.id = base64.RawURLEncoding.EncodeToString(thumbprint[:])
	return s, nil
}

// Sign sets the three headers of a request for url.
func (s *Signer) Sign(url string, header http.Header, now time.Time) {
	var nonce [64]byte
	_, _ = rand.Read(nonce[:]) // it cannot fail
	s.signRequest(cmp.Or(strings.ToLower(header.Get("Host")), authorityOf(url)), header, now, now.Add(requestLife), base64.StdEncoding.EncodeToString(nonce[:]))
}

// signRequest sends Signature-Agent as a string. Later drafts make it a dictionary, but the
// string is the form that deployed verifiers read.
func (s *Signer) signRequest(authority string, header http.Header, created, expires time.Time, nonce string) {
	agent := `"` + s.agent + `"`
	header.Set("Signature-Agent", agent)
	s.sign(header, []component{{`"@authority"`, authority}, {`"signature-agent"`, agent}},
		fmt.Sprintf(`;created=%d;keyid="%s";alg="ed25519";expires=%d;nonce="%s";tag="web-bot-auth"`, created.Unix(), s.id, expires.Unix(), nonce))
}

// Directory returns the key directory, and the headers to serve it with. Their signature
// shows that the agent's site holds the private key.
func (s *Signer) Directory(now time.Time) (body []byte, header http.Header) {
	body = fmt.Appendf(nil, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"%s","x":"%s","use":"sig"}]}`+"\n", s.id, s.x)
	sum := sha256.Sum256(body)
	digest := "sha-256=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
	header = http.Header{"Content-Type": {"application/http-message-signatures-directory+json"}, "Content-Digest": {digest}}
	s.sign(header, []component{{`"@authority";req`, authorityOf(s.agent)}, {`"content-digest"`, digest}},
		fmt.Sprintf(`;created=%d;keyid="%s";alg="ed25519";expires=%d;tag="http-message-signatures-directory"`, now.Unix(), s.id, now.Add(DirectoryLife).Unix()))
	return body, header
}

// A component is a signed part of a message. Its name is serialised already.
type component struct{ name, value string }

// sign sets Signature-Input and Signature (RFC 9421, 2.5 and 3.1).
func (s *Signer) sign(header http.Header, covered []component, parameters string) {
	var base []byte
	var names []string
	for _, c := range covered {
		base = append(base, c.name+": "+c.value+"\n"...)
		names = append(names, c.name)
	}
	input := "(" + strings.Join(names, " ") + ")" + parameters
	base = append(base, `"@signature-params": `+input...)
	header.Set("Signature-Input", "sig1="+input)
	header.Set("Signature", "sig1=:"+base64.StdEncoding.EncodeToString(ed25519.Sign(s.key, base))+":")
}

func authorityOf(url string) string {
	_, authority, _ := strings.Cut(weburl.Origin(url), "://")
	return authority
}
