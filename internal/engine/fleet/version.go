package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime/debug"
	"sync"
)

// sourceDigest is set by the linker when skitter builds a project.
var sourceDigest string

// programVersion prefers what is the same on every machine that builds the same source.
// It is "" if the executable cannot be read.
var programVersion = sync.OnceValue(func() string {
	if sourceDigest != "" {
		return sourceDigest
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		built := map[string]string{}
		for _, setting := range info.Settings {
			built[setting.Key] = setting.Value
		}
		if built["vcs.modified"] == "false" {
			return built["vcs.revision"]
		}
	}
	path, _ := os.Executable() // Open then fails
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, program); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})
