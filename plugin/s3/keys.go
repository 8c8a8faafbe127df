package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/skitter/skitter/internal/base/capped"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/base/userfile"
	"github.com/skitter/skitter/settings"
)

// findKeys takes a key and its secret from the same place, and returns the profile if
// that is the place. It does not follow the SDKs' chain of defaults, whose last link
// asks a cloud's metadata address from any machine.
func findKeys(user *url.Userinfo, s *settings.Settings) (*credentials.Credentials, profile, error) {
	secret, _ := user.Password()
	key := cmp.Or([3]string{user.Username(), secret}, keyIn(s.String))
	if s.String("AWS_PROFILE") == "" {
		key = cmp.Or(key, keyIn(os.Getenv))
	}
	name := cmp.Or(s.String("AWS_PROFILE"), os.Getenv("AWS_PROFILE"))
	switch {
	case key[0] != "" && key[1] != "":
		return credentials.NewStaticV4(key[0], key[1], key[2]), nil, nil
	case key != [3]string{}:
		return nil, nil, errkind.Invalid.Errorf("give AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY together: both as settings, or both in the environment")
	case name != "":
		keys, p, err := profileKeys(s, name, nil)
		if err != nil {
			return nil, nil, errkind.Invalid.Errorf("AWS_PROFILE %q: %w", name, err)
		}
		return keys, p, nil
	case s.Bool("AWS_ROLE_ENABLED"):
		return credentials.NewIAM(""), nil, nil
	}
	return nil, nil, errkind.Invalid.Errorf("it has no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or AWS_ROLE_ENABLED to use the machine's role")
}

func keyIn(get func(string) string) [3]string {
	return [3]string{get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY"), get("AWS_SESSION_TOKEN")}
}

// A profile holds the values of one name in ~/.aws/config and ~/.aws/credentials.
// A nested value has a key such as "s3.addressing_style".
type profile map[string]string

func readProfile(name string) (profile, error) {
	p := profile{}
	for _, file := range []struct{ variable, path, section string }{
		{"AWS_CONFIG_FILE", "~/.aws/config", "profile " + name},
		{"AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", name},
	} {
		path := userfile.ExpandHome(cmp.Or(os.Getenv(file.variable), file.path))
		sections, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true, SpaceBeforeInlineComment: true}, path)
		if err != nil {
			return nil, fmt.Errorf("%s is not a readable file of profiles", path) // the error would quote a line, perhaps a key
		}
		if name == "default" && !sections.HasSection(file.section) {
			file.section = name
		}
		for _, key := range sections.Section(file.section).Keys() {
			p[key.Name()] = key.Value()
			for _, line := range key.NestedValues() {
				nested, value, _ := strings.Cut(line, "=")
				p[key.Name()+"."+strings.TrimSpace(nested)] = strings.TrimSpace(value)
			}
		}
	}
	return p, nil
}

// profileKeys returns the keys of a profile. Chain lists the profiles whose roles led to it.
func profileKeys(s *settings.Settings, name string, chain []string) (*credentials.Credentials, profile, error) {
	p, err := readProfile(name)
	if err != nil {
		return nil, nil, err
	}
	// As in the AWS CLI, a source profile's own key comes before its role.
	if p["role_arn"] == "" || len(chain) > 0 && p["aws_access_key_id"] != "" {
		keys := credentials.NewFileAWSCredentials("", name)
		value, err := keys.GetWithContext(nil)
		if err == nil && value.AccessKeyID == "" {
			err = fmt.Errorf("the profile %q has neither keys nor a role_arn", name)
		}
		return keys, p, err
	}
	if slices.Contains(chain, name) {
		return nil, nil, fmt.Errorf("source_profile leads back to %q", name)
	}
	keys, err := p.roleKeys(s, append(chain, name))
	return keys, p, err
}

// roleKeys returns keys that are asked of STS on first use, and again when they expire.
func (p profile) roleKeys(s *settings.Settings, chain []string) (*credentials.Credentials, error) {
	region := cmp.Or(regionOf(s), p["region"], "us-east-1")
	amazon := "https://sts." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		amazon += ".cn"
	}
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), s.String("AWS_ENDPOINT_URL"), os.Getenv("AWS_ENDPOINT_URL"), p["endpoint_url"], amazon)
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	seconds, err := strconv.Atoi(cmp.Or(p["duration_seconds"], "3600"))
	if err != nil {
		return nil, errors.New("duration_seconds must be a whole number")
	}
	var source *credentials.Credentials
	switch key := keyIn(os.Getenv); {
	case p["mfa_serial"] != "":
		err = errors.New("its role needs an MFA code; give the keys that `aws configure export-credentials` prints instead")
	case p["web_identity_token_file"] != "":
		return credentials.New(&credentials.STSWebIdentity{
			Client: client, STSEndpoint: endpoint, RoleARN: p["role_arn"],
			GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
				token, err := capped.Credential(p["web_identity_token_file"])
				return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token)), Expiry: seconds}, err
			},
		}), nil
	case p["source_profile"] != "":
		source, _, err = profileKeys(s, p["source_profile"], chain)
	case p["credential_source"] == "":
		err = errors.New("its role_arn needs a source_profile, a credential_source or a web_identity_token_file")
	case p["credential_source"] == "Environment":
		source = credentials.NewStaticV4(key[0], key[1], key[2])
	case s.Bool("AWS_ROLE_ENABLED"):
		source = credentials.NewIAM("")
	default:
		err = errors.New("its credential_source is the machine's role; set AWS_ROLE_ENABLED to use that")
	}
	if err != nil {
		return nil, err
	}
	return credentials.New(&assumedRole{source: source, STSAssumeRole: credentials.STSAssumeRole{
		Client: client, STSEndpoint: endpoint,
		Options: credentials.STSAssumeRoleOptions{
			RoleARN: p["role_arn"], RoleSessionName: cmp.Or(p["role_session_name"], "skitter"), ExternalID: p["external_id"],
			Location: region, DurationSeconds: seconds,
		},
	}}), nil
}

// An assumedRole signs each request to STS with its source's present keys, which may expire too.
type assumedRole struct {
	credentials.STSAssumeRole
	source *credentials.Credentials
}

func (r *assumedRole) Retrieve() (credentials.Value, error) { return r.RetrieveWithCredContext(nil) }

func (r *assumedRole) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	key, err := r.source.GetWithContext(cc)
	if err != nil {
		return key, err
	}
	r.Options.AccessKey, r.Options.SecretKey, r.Options.SessionToken = key.AccessKeyID, key.SecretAccessKey, key.SessionToken
	return r.STSAssumeRole.RetrieveWithCredContext(cc)
}
