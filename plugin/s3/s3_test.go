package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/skitter/skitter/internal/feed/feedtest"
	"github.com/skitter/skitter/internal/web/remote"
)

// A service stands in for S3 and STS. It lists the objects that it is sent, as
// "KEY HOST PATH". Tests against a real server are in the feed package.
type service struct {
	*httptest.Server
	mu    sync.Mutex
	puts  []string
	roles []string
}

var signedKey = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/`)

// newService lets refuse name the error code with which to answer a request.
func newService(t *testing.T, refuse func(*http.Request, []byte) string) *service {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	s := &service{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		form, _ := url.ParseQuery(string(body[:min(len(body), 1000)]))
		key := "unsigned"
		if match := signedKey.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
			key = match[1]
		}
		switch code, action := refuse(r, body), form.Get("Action"); {
		case code != "":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
		case action != "":
			s.roles = append(s.roles, strings.TrimSpace(key+" "+form.Get("RoleArn")+" "+form.Get("ExternalId")+form.Get("WebIdentityToken")))
			fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>as-%[2]s</AccessKeyId>
				<SecretAccessKey>s</SecretAccessKey><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, form.Get("RoleArn"))
		case r.URL.Query().Has("location"):
			fmt.Fprint(w, "<LocationConstraint>here</LocationConstraint>")
		case r.URL.Query().Has("uploads"):
			fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		case r.Method == http.MethodPost:
			fmt.Fprint(w, "<CompleteMultipartUploadResult><Bucket>bucket</Bucket></CompleteMultipartUploadResult>")
		case r.Method == http.MethodPut:
			host, _, _ := net.SplitHostPort(r.Host)
			s.puts = append(s.puts, key+" "+host+" "+r.URL.EscapedPath())
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func refuseNothing(*http.Request, []byte) string { return "" }

// upload stores content at an endpoint, whose host leads to the service whatever it is.
func (s *service) upload(t *testing.T, endpoint string, content io.Reader, size int64, settings ...any) error {
	t.Helper()
	opened, err := open(&url.URL{Host: "bucket"}, feedtest.With(t, append(settings, "AWS_ENDPOINT_URL", endpoint)...).Settings)
	if err != nil {
		return err
	}
	defer opened.Close()
	transport := opened.(*store).transport
	transport.Proxy, transport.DialContext = nil, func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
	}
	s.puts, s.roles = nil, nil
	if err := opened.Check(t.Context(), "a b+c"); err != nil {
		return err
	}
	return opened.Put(t.Context(), "a b+c", content, remote.Object{Size: size})
}

var fixedKey = []any{"AWS_ACCESS_KEY_ID", "key", "AWS_SECRET_ACCESS_KEY", "secret"}

// A bucket with Object Lock refuses an object or a part that comes without a checksum.
func TestEveryUploadHasAChecksum(t *testing.T) {
	s := newService(t, func(r *http.Request, body []byte) string {
		sum := md5.Sum(body)
		if r.Method == http.MethodPut && r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]) {
			return "InvalidRequest"
		}
		return ""
	})
	for _, size := range []int64{0, 10, 16<<20 + 1} {
		content := bytes.NewReader(make([]byte, size))
		for _, from := range []io.Reader{content, struct{ io.Reader }{io.NewSectionReader(content, 0, size)}} {
			// The path keeps the body out of signed chunks, which this service does not read.
			if err := s.upload(t, s.URL+"/s3", from, size, fixedKey...); err != nil || len(s.puts) == 0 {
				t.Errorf("%d bytes from a %T: %v", size, from, err)
			}
		}
	}
}

func TestAnEndpointWithAPathIsSignedWithIt(t *testing.T) {
	s := newService(t, func(r *http.Request, _ []byte) string {
		// The date is part of the signature, so only a request from this same second can be checked.
		again := r.Clone(r.Context())
		again.Header.Del("Content-Length")
		region := signedKey.FindStringSubmatch(r.Header.Get("Authorization"))[2]
		signed := signer.SignV4(*again, "key", "secret", "", region).Header
		if signed.Get("X-Amz-Date") == r.Header.Get("X-Amz-Date") && signed.Get("Authorization") != r.Header.Get("Authorization") {
			return "SignatureDoesNotMatch"
		}
		return ""
	})
	err := s.upload(t, "http://s3.test:1/storage/v1/s3/", strings.NewReader("x"), 1, fixedKey...)
	if got := fmt.Sprint(s.puts, err); got != "[key s3.test /storage/v1/s3/bucket/a%20b%2Bc] <nil>" {
		t.Error(got)
	}
}

func TestTheBucketGoesInTheHostIfAskedOrRequired(t *testing.T) {
	const inHost, inPath = "[key bucket.s3.test /a%20b%2Bc] <nil>", "[key s3.test /bucket/a%20b%2Bc] <nil>"
	either := newService(t, refuseNothing)
	strict := newService(t, func(r *http.Request, _ []byte) string {
		if !strings.HasPrefix(r.Host, "bucket.") {
			return "PathStyleDomainForbidden"
		}
		return ""
	})
	for _, c := range []struct {
		*service
		style, want string
	}{{either, "", inPath}, {either, "virtual", inHost}, {strict, "", inHost}, {strict, "path", "AWS_S3_ADDRESSING_STYLE"}} {
		err := c.upload(t, "http://s3.test:1", strings.NewReader("x"), 1, append([]any{"AWS_S3_ADDRESSING_STYLE", c.style}, fixedKey...)...)
		if got := fmt.Sprint(c.puts, err); !strings.Contains(got, c.want) {
			t.Errorf("style %q: %s", c.style, got)
		}
	}
}

func TestProfilesThatAssumeARole(t *testing.T) {
	s := newService(t, func(_ *http.Request, body []byte) string {
		if bytes.Contains(body, []byte("RoleArn=forbidden")) {
			return "AccessDenied"
		}
		return ""
	})
	save := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	t.Setenv("AWS_ENDPOINT_URL_STS", s.URL)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", save("[default]\naws_access_key_id = ann\naws_secret_access_key = s\n"))
	t.Setenv("AWS_CONFIG_FILE", save(`
[profile writer]
role_arn = writer
source_profile = default
external_id = 42
[profile chained]
s3 =
  addressing_style = virtual
role_arn = second
source_profile = writer
[profile pod]
role_arn = pod
web_identity_token_file = `+save("token\n")+`
[profile forbidden]
role_arn = forbidden
source_profile = default
[profile loop]
role_arn = loop
source_profile = loop
[profile machine]
role_arn = machine
credential_source = Ec2InstanceMetadata
[profile empty]
region = here
`))
	for name, want := range map[string]string{
		"writer":    "[ann writer 42] [as-writer s3.test ",
		"chained":   "[ann writer 42 as-writer second] [as-second bucket.s3.test ",
		"pod":       "[unsigned pod token] [as-pod s3.test ",
		"forbidden": "the role was refused: AccessDenied",
		"loop":      "leads back",
		"machine":   "AWS_ROLE_ENABLED",
		"empty":     "neither keys nor",
	} {
		err := s.upload(t, "http://s3.test:1", strings.NewReader("x"), 1, "AWS_PROFILE", name)
		if got := fmt.Sprint(s.roles, s.puts, err); !strings.Contains(got, want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}
