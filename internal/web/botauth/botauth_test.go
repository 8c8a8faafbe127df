package botauth

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"
)

// rfcSigner has test-key-ed25519, which RFC 9421 publishes in B.1.4.
func rfcSigner(t *testing.T) *Signer {
	const kind = "PRIVATE KEY-----\n"
	s, err := NewSigner([]byte("-----BEGIN "+kind+"MC4CAQAwBQYDK2VwBCIEIJ+DYvh6SEqVTm50DFtMDoQikTmiCqirVv9mWG9qfSnF\n-----END "+kind), "https://signature-agent.test")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantSignature(t *testing.T, header http.Header, want string) {
	t.Helper()
	if got := header.Get("Signature"); got != "sig1=:"+want+":" {
		t.Errorf("got %s for %s", got, header.Get("Signature-Input"))
	}
}

func TestTheVectorOfRFC9421(t *testing.T) { // B.2.6
	header := http.Header{}
	rfcSigner(t).sign(header, []component{
		{`"date"`, "Tue, 20 Apr 2021 02:07:55 GMT"}, {`"@method"`, "POST"}, {`"@path"`, "/foo"}, {`"@authority"`, "example.com"},
		{`"content-type"`, "application/json"}, {`"content-length"`, "18"},
	}, `;created=1618884473;keyid="test-key-ed25519"`)
	wantSignature(t, header, "wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw==")
}

func TestTheVectorOfTheWebBotAuthDraft(t *testing.T) {
	header := http.Header{}
	rfcSigner(t).signRequest(authorityOf("https://user:pw@example.com/a?b"), header, time.Unix(1735689600, 0), time.Unix(1735693200, 0),
		"e8N7S2MFd/qrd6T2R3tdfAuuANngKI7LFtKYI/vowzk4lAZYadIX6wW25MwG7DCT9RUKAJ0qVkU0mEeLElW1qg==")
	wantSignature(t, header, "jdq0SqOwHdyHr9+r5jw3iYZH6aNGKijYp/EstF4RQTQdi5N5YYKrD+mCT1HA1nZDsi6nJKuHxUi/5Syp3rLWBA==")
}

func TestTheDirectoryVerifiesItself(t *testing.T) {
	s, err := NewSigner(NewKey(), "https://bot.example:8443")
	if err != nil {
		t.Fatal(err)
	}
	body, header := s.Directory(time.Now())
	var directory struct{ Keys []map[string]string }
	if err := json.Unmarshal(body, &directory); err != nil || directory.Keys[0]["d"] != "" {
		t.Fatalf("%s: %v", body, err)
	}
	public, _ := base64.RawURLEncoding.DecodeString(directory.Keys[0]["x"])
	signature, _ := base64.StdEncoding.DecodeString(strings.Split(header.Get("Signature"), ":")[1])
	base := "\"@authority\";req: bot.example:8443\n\"content-digest\": " + header.Get("Content-Digest") +
		"\n\"@signature-params\": " + strings.TrimPrefix(header.Get("Signature-Input"), "sig1=")
	if !ed25519.Verify(public, []byte(base), signature) {
		t.Errorf("the signature does not hold: %v", header)
	}
}

func TestAgents(t *testing.T) {
	for agent, want := range map[string]string{
		"Bot.Example": "https://bot.example", "https://bot.example:443/": "https://bot.example", "https://bot.example" + DirectoryPath: "https://bot.example",
		"": "", "http://bot.example": "", "https://bot.example/about": "", "https://me:pw@bot.example": "", `https://a"b`: "",
	} {
		if got, _ := ParseAgent(" " + agent + " "); got != want {
			t.Errorf("%q: got %q, want %q", agent, got, want)
		}
	}
}
