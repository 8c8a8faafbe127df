package middleware_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/web/botauth"
)

func TestEveryRequestIsSignedForItsOwnHost(t *testing.T) {
	path, keyPEM := filepath.Join(t.TempDir(), "key.pem"), botauth.NewKey()
	if err := os.WriteFile(path, keyPEM, 0o600); err != nil {
		t.Fatal(err)
	}
	block, _ := pem.Decode(keyPEM)
	key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	s := serve(t, routes{"/": moved(302, "http://other.test:81/end"), "/end": ok("")})
	run(t, visiting("http://one.test/"), "HTTPPROXY_URL="+s.URL, "WEB_BOT_AUTH_KEY_FILE="+path, "WEB_BOT_AUTH_AGENT=bot.example").wantFates("done=1")

	equal(t, "requests, with both robots.txt", len(s.asked()), 4)
	for _, h := range s.asked() {
		equal(t, "Signature-Agent", h.header.Get("Signature-Agent"), `"https://bot.example"`)
		base := `"@authority": ` + h.host + "\n\"signature-agent\": \"https://bot.example\"\n\"@signature-params\": " + strings.TrimPrefix(h.header.Get("Signature-Input"), "sig1=")
		signature, _ := base64.StdEncoding.DecodeString(strings.Trim(strings.TrimPrefix(h.header.Get("Signature"), "sig1="), ":"))
		equal(t, "the signature of "+h.host+h.path, ed25519.Verify(key.(ed25519.PrivateKey).Public().(ed25519.PublicKey), []byte(base), signature), true)
	}
	wantRefused(t, "both", "WEB_BOT_AUTH_KEY_FILE="+path)
	wantRefused(t, "https address", "WEB_BOT_AUTH_KEY_FILE="+path, "WEB_BOT_AUTH_AGENT=http://bot.example")
	wantRefused(t, "skitter genkey", "WEB_BOT_AUTH_KEY_FILE=botauth.go", "WEB_BOT_AUTH_AGENT=bot.example")
}
