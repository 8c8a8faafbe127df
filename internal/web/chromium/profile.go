package chromium

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	profilePattern = "skitter-browser-*"
	lockName       = "skitter.lock"
)

// A profile is a browser's folder, locked for as long as it is in use.
type profile struct {
	dir  string
	lock *flock.Flock
}

func newProfile() (*profile, error) {
	sweep()
	dir, err := os.MkdirTemp("", profilePattern)
	if err != nil {
		return nil, err
	}
	p := &profile{dir, flock.New(filepath.Join(dir, lockName))}
	if err := p.lock.Lock(); err != nil {
		_ = p.remove()
		return nil, err
	}
	return p, nil
}

func (p *profile) remove() (err error) {
	// A killed browser also leaves the folder of its socket, to which the profile has a link.
	if socket, err := os.Readlink(filepath.Join(p.dir, "SingletonSocket")); err == nil && strings.HasSuffix(socket, "/SingletonSocket") {
		dir := filepath.Dir(socket)
		_, _, _ = os.Remove(socket), os.Remove(filepath.Join(dir, "SingletonCookie")), os.Remove(dir)
	}
	_ = p.lock.Close()
	for range 20 { // its last processes may still be writing
		if err = os.RemoveAll(p.dir); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

// sweep removes the profiles that this user's killed crawls have left.
func sweep() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), profilePattern))
	for _, dir := range dirs {
		// A new profile may not have been locked yet.
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !isOwn(info) || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		p := &profile{dir, flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDWR))}
		if free, _ := p.lock.TryLock(); free {
			_ = p.remove()
		}
	}
}
