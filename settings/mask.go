package settings

import (
	"reflect"
	"regexp"
)

const masked = "***"

var (
	urlPassword   = regexp.MustCompile(`(://[^/:\s]*:)[^/\s]+@`)
	queryPassword = regexp.MustCompile(`(?i)([?&][\w-]*(?:password|secret|token|api[-_]?key|signature)=)[^&#\s]+`)
	credentialKey = regexp.MustCompile(`(?i)(authorization|cookie|password|secret|token|(api|access|secret)[-_]?key)$`)
)

// mask hides the secrets in value, which it may change. An empty secret stays
// empty, so that one can see that it is not set.
func mask(value any, secret bool) any {
	if secret && !empty(value) {
		return masked
	}
	switch v := value.(type) {
	case string:
		return maskURLs(v)
	case []string:
		for i := range v {
			v[i] = maskURLs(v[i])
		}
	case []any:
		for i := range v {
			v[i] = mask(v[i], false)
		}
	case map[string]any:
		shown := make(map[string]any, len(v))
		for key, member := range v {
			shown[maskURLs(key)] = mask(member, credentialKey.MatchString(key))
		}
		return shown
	}
	return value
}

func maskURLs(text string) string {
	text = urlPassword.ReplaceAllString(text, "${1}"+masked+"@")
	return queryPassword.ReplaceAllString(text, "${1}"+masked)
}

func empty(value any) bool {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return v.Len() == 0
	default:
		return value == nil
	}
}
