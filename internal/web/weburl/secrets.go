package weburl

import "strings"

const mask = "xxxxx"

// Credentials returns the user name and password in url, unescaped.
func Credentials(url string) (user, password string, ok bool) {
	start, host, _ := authority(url)
	if start == host {
		return "", "", false
	}
	user, password, _ = strings.Cut(url[start:host-1], ":")
	return unescape(user), unescape(password), true
}

// WithoutCredentials returns url without its user name and password.
func WithoutCredentials(url string) string {
	start, host, _ := authority(url)
	if start == host {
		return url
	}
	return url[:start] + url[host:]
}

// Redacted returns url for a log. It hides the credentials, user name included
// since that is often a token, and the values of parameters named like secrets
// (password, api_key, access_token, X-Amz-Signature and so on).
func Redacted(url string) string {
	if start, host, _ := authority(url); start != host {
		url = url[:start] + mask + url[host-1:]
	}
	var redacted []byte
	copied := 0
	for at := strings.IndexAny(url, "?#"); at >= 0 && at < len(url); {
		param := url[at+1:]
		if end := strings.IndexAny(param, "&#"); end >= 0 {
			param = param[:end]
		}
		at += 1 + len(param)
		if name, value, _ := strings.Cut(param, "="); value != "" && namesSecret(name) {
			redacted = append(append(redacted, url[copied:at-len(value)]...), mask...)
			copied = at
		}
	}
	if redacted == nil {
		return url
	}
	return string(redacted) + url[copied:]
}

var separators = strings.NewReplacer("-", "", "_", "")

func namesSecret(name string) bool {
	name = separators.Replace(strings.ToLower(name))
	switch name {
	case "key", "pass", "pwd", "auth", "sig", "token", "jwt":
		return true
	}
	// Not every "token": a page token is what tells two requests apart in a log.
	for _, suffix := range []string{
		"password", "passwd", "secret", "signature", "credential", "apikey", "accesskey", "secretkey",
		"accesstoken", "authtoken", "apitoken", "idtoken", "refreshtoken", "privatetoken", "securitytoken",
	} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

// unescape differs from net/url's in keeping a percent sign that starts no escape.
func unescape(s string) string {
	plain := make([]byte, 0, len(s))
	for s != "" {
		if c, ok := escapeAt(s); ok {
			plain, s = append(plain, c), s[3:]
		} else {
			plain, s = append(plain, s[0]), s[1:]
		}
	}
	return string(plain)
}
