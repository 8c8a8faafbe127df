package s3

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/web/remote"
	"github.com/skitter/skitter/settings"
)

func open(u *url.URL, s *settings.Settings) (remote.Store, error) {
	if err := s3utils.CheckValidBucketName(u.Host); err != nil || u.Port() != "" || u.RawQuery != "" {
		return nil, errkind.Invalid.Errorf("write it like s3://bucket/items.jsonl, and give any other address than Amazon's in AWS_ENDPOINT_URL")
	}
	keys, profile, err := findKeys(u.User, s)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(s.String("AWS_ENDPOINT_URL"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		profile["endpoint_url"], "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, errkind.Invalid.Errorf("AWS_ENDPOINT_URL is an http or https URL, such as https://s3.example.com")
	}
	secure := endpoint.Scheme == "https"
	st := &store{bucket: u.Host, style: cmp.Or(s.String("AWS_S3_ADDRESSING_STYLE"), profile["s3.addressing_style"])}
	if st.transport, err = newTransport(secure); err != nil {
		return nil, err
	}
	options := &minio.Options{
		Creds: keys, Secure: secure, Transport: st.transport, Region: regionOf(s), BucketLookupViaURL: st.addressing,
		// This counts attempts. The caller does the retrying and logs it. The second attempt is
		// for a key that may not ask for the bucket's region, and learns it from the first's error.
		MaxRetries: 2,
	}
	if prefix := strings.TrimRight(endpoint.Path, "/"); prefix != "" {
		options.Transport, st.unsignedBodies = underPath{prefix, keys, st.transport}, true
	}
	if st.client.Client, err = minio.New(endpoint.Host, options); err != nil {
		return nil, errkind.Invalid.Errorf("AWS_ENDPOINT_URL: %w", err)
	}
	return st, nil
}

// regionOf leaves out a profile's region, which need not be the bucket's. Without one the service is asked.
func regionOf(s *settings.Settings) string {
	return cmp.Or(s.String("AWS_REGION_NAME"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
}

func newTransport(secure bool) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return remote.FailOnStall(conn), nil
	}
	return transport, nil
}

// addressing says whether the bucket's name goes in the host or in the path.
func (s *store) addressing(url.URL, string) minio.BucketLookupType {
	switch {
	case s.style == "path":
		return minio.BucketLookupPath
	case s.style == "virtual", s.refusedPath.Load():
		return minio.BucketLookupDNS
	}
	return minio.BucketLookupAuto
}

// underPath serves an endpoint with a path, such as Supabase's /storage/v1/s3, which
// the client cannot. The signature covers the path, so each request is signed again.
type underPath struct {
	prefix string
	keys   *credentials.Credentials
	next   http.RoundTripper
}

// signedRegion finds the region in the Authorization header of a request to S3.
var signedRegion = regexp.MustCompile(`/([^/]*)/s3/aws4_request`)

func (u underPath) RoundTrip(r *http.Request) (*http.Response, error) {
	region := signedRegion.FindStringSubmatch(r.Header.Get("Authorization"))
	if region == nil { // a request for keys
		return u.next.RoundTrip(r)
	}
	key, err := u.keys.GetWithContext(nil)
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.URL.Path = u.prefix + r.URL.Path
	r.URL.RawPath = s3utils.EncodePath(r.URL.Path)
	return u.next.RoundTrip(signer.SignV4(*r, key.AccessKeyID, key.SecretAccessKey, key.SessionToken, region[1]))
}
