package job

import (
	"strings"
	"sync"
)

// A Backend keeps jobs at the URLs of one scheme.
type Backend struct {
	Open     func(url string, options Options) (Store, error)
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
// for a temporary job.
func Open(location string, options Options) (Store, error) {
	backend, err := backendFor(location)
	if err != nil {
		return nil, err
	}
	return backend.Open(location, options)
}

// OpenView opens the job at location for reading. One that does not exist is refused.
func OpenView(location string) (View, error) {
	backend, err := backendFor(location)
	if err != nil {
		return nil, err
	}
	return backend.OpenView(location)
}

func backendFor(location string) (Backend, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	if !isURL {
		return Backend{Open: openLocal, OpenView: openLocalView}, nil
	}
	scheme = strings.ToLower(scheme)
	if backend, ok := backends.Load(scheme); ok {
		return backend.(Backend), nil
	}
	if scheme == "redis" || scheme == "rediss" {
		return Backend{}, Refusef(`%s is not part of this program; add import _ "github.com/skitter/skitter/plugin/redis"`, scheme)
	}
	return Backend{}, Refusef("a job cannot be kept at a %s:// URL; name a folder or a redis:// URL", scheme)
}
