package job

import (
	"errors"
	"net/url"
	"strings"
	"sync"
)

// A Backend keeps jobs at the URLs of one scheme. Other processes can reach a job that has
// a URL, so its store is a [Fleet]. Its view may be a [Remote], for `skitter job pause`,
// `resume` and `delete`.
//
// A backend is a package in plugin that calls [Register] and passes the suite in package
// jobtest. Users choose it by giving its URL as REDIS_URL, whatever the scheme. The URL's
// parameter "job" names the job.
type Backend struct {
	Open     func(url string, options Options) (Fleet, error)
	OpenView func(url string) (View, error)
}

var backends sync.Map // scheme → Backend

// Register adds a backend. It is for a plug-in's init, and panics on a repeat.
func Register(scheme string, backend Backend) {
	if _, repeated := backends.LoadOrStore(scheme, backend); repeated {
		panic("job: " + scheme + " is registered twice")
	}
}

// Open opens or makes the job at location: a folder, a backend's URL, or nothing
// for a temporary job. The store of a URL is a [Fleet].
func Open(location string, options Options) (Store, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	if !isURL {
		return openLocal(location, options)
	}
	backend, err := backendFor(scheme)
	if err != nil {
		return nil, err
	}
	return backend.Open(location, options)
}

// OpenView opens the job at location for reading. One that does not exist is refused.
func OpenView(location string) (View, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	if !isURL {
		return openLocalView(location)
	}
	backend, err := backendFor(scheme)
	if err != nil {
		return nil, err
	}
	return backend.OpenView(location)
}

func backendFor(scheme string) (Backend, error) {
	scheme = strings.ToLower(scheme)
	if backend, ok := backends.Load(scheme); ok {
		return backend.(Backend), nil
	}
	if scheme == "redis" || scheme == "rediss" {
		return Backend{}, Refusef(`%s is not part of this program; add import _ "github.com/skitter/skitter/plugin/redis"`, scheme)
	}
	return Backend{}, Refusef("a job cannot be kept at a %s:// URL; name a folder or a redis:// URL", scheme)
}

// ParseURL reads the value of REDIS_URL. Its error does not show the password.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Host == "" {
		return nil, errors.New("REDIS_URL is not a URL; write redis://[USER:PASSWORD@]HOST[:PORT][/DB], with any / ? # @ or % in the password escaped")
	}
	return u, nil
}
