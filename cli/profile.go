package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"

	"github.com/skitter/skitter/internal/base/disk"
)

// A profile covers one whole command. It is kept in memory until the end, because its path
// may turn out to be a feed's, which must not be overwritten.
type profile struct {
	path, kind string
	taken      *bytes.Buffer // nil if there is none to write
}

func (p *profile) begin() error {
	if p.path == "" || p.kind != "allocs" && p.kind != "heap" {
		runtime.MemProfileRate = 0 // sampling costs a crawl 2%
	}
	if p.path == "" {
		return nil
	}
	switch p.kind {
	case "mutex":
		runtime.SetMutexProfileFraction(1)
	case "block":
		runtime.SetBlockProfileRate(1)
	case "cpu", "allocs", "heap":
	default:
		return fmt.Errorf("--profile-kind is %q; give cpu, allocs, heap, mutex or block", p.kind)
	}
	if holdsOther(p.path, profileStart) {
		return fmt.Errorf("--profile: %s holds something other than a profile; name another file", p.path)
	}
	if isOwnFile(p.path) {
		if err := disk.CheckOutput(p.path); err != nil {
			return fmt.Errorf("--profile: %w", err)
		}
	}
	p.taken = new(bytes.Buffer)
	if p.kind == "cpu" {
		return pprof.StartCPUProfile(p.taken)
	}
	return nil
}

// end writes the profile. It writes nothing if the command was refused, because the path
// may not have been checked against the feeds yet.
func (p *profile) end(refused bool) (err error) {
	if p.taken == nil {
		return nil
	}
	if p.kind == "cpu" {
		pprof.StopCPUProfile()
	} else {
		err = pprof.Lookup(p.kind).WriteTo(p.taken, 0)
	}
	if refused {
		return err
	}
	return errors.Join(err, os.MkdirAll(filepath.Dir(p.path), 0o777), os.WriteFile(p.path, p.taken.Bytes(), 0o666))
}
