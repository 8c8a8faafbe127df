package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
)

// A profile covers one whole command.
type profile struct {
	path, kind string
	file       *os.File
}

func (p *profile) begin() (err error) {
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
	if p.file, err = os.Create(p.path); err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	if p.kind == "cpu" {
		return pprof.StartCPUProfile(p.file)
	}
	return nil
}

func (p *profile) end() (err error) {
	if p.file == nil {
		return nil
	}
	if p.kind == "cpu" {
		pprof.StopCPUProfile()
	} else {
		err = pprof.Lookup(p.kind).WriteTo(p.file, 0)
	}
	return errors.Join(err, p.file.Close())
}
