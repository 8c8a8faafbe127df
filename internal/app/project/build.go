package project

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/skitter/skitter/internal/app/sdk"
)

// ModuleDir is where a Go project's go.mod looks for skitter's source.
const ModuleDir = "./" + DataDir + "/module"

// A CompileError is a Go project that does not build.
type CompileError struct {
	Output string // the compiler's, as it gave it
}

func (e *CompileError) Error() string { return "the project does not build:\n" + e.Output }

// IsGo reports whether the project's folder holds a program that is built on package cli.
func (p *Project) IsGo() bool {
	entries, _ := os.ReadDir(p.Dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			if text, _ := os.ReadFile(filepath.Join(p.Dir, name)); bytes.Contains(text, []byte(`"`+sdk.Module+`/cli"`)) {
				return true
			}
		}
	}
	return false
}

// Build brings a Go project's program up to date, and returns its absolute path. The
// program takes every command of skitter's. The error may be a [*CompileError].
func (p *Project) Build(ctx context.Context) (program string, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("%s is a Go project, and there is no go command on the PATH; install Go", p.Name())
	}
	bin, err := p.Data("bin")
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(bin, ".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	program = filepath.Join(bin, "skitter")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := p.updateModule(); err != nil {
		return "", err
	}
	// Linking is most of a warm build, and debugging data much of that.
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w -X "+sdk.Module+"/internal/engine/fleet.sourceDigest="+p.sourceDigest(), "-o", program, ".")
	cmd.Dir = p.Dir
	if _, err := os.Stat(program); err == nil && os.Getenv("GOGC") == "" {
		// The tools then collect less. A first build compiles packages too large for that.
		cmd.Env = append(cmd.Environ(), "GOGC=400")
	}
	if p.usesModuleDir() {
		cmd.Env = append(cmd.Environ(), "GOWORK=off") // a workspace further up does not know the project
	}
	output, err := cmd.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		return "", &CompileError{Output: string(output)}
	}
	return program, err
}

// sourceDigest sums the project's own packages, so that a fleet knows one program
// wherever it was built. What cannot be read is left for the compiler to report.
func (p *Project) sourceDigest() string {
	mod, _ := os.ReadFile(filepath.Join(p.Dir, "go.mod"))
	var module string
	if found := moduleLine.FindSubmatch(mod); found != nil {
		module = string(found[1])
	}
	sum, dirs := sha256.New(), []string{"."}
	for i := 0; i < len(dirs); i++ {
		pkg, _ := build.ImportDir(filepath.Join(p.Dir, dirs[i]), 0)
		for _, name := range pkg.GoFiles {
			text, _ := os.ReadFile(filepath.Join(pkg.Dir, name))
			sum.Write(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		}
		for _, path := range pkg.Imports {
			if dir, own := strings.CutPrefix(path, module+"/"); own && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

func (p *Project) usesModuleDir() bool {
	mod, _ := os.ReadFile(filepath.Join(p.Dir, "go.mod"))
	return bytes.Contains(mod, []byte(ModuleDir))
}

// updateModule gives the project this program's skitter, unless its go.mod has
// chosen another.
func (p *Project) updateModule() error {
	if !p.usesModuleDir() {
		return nil
	}
	return sdk.Provide(p.Dir, ModuleDir)
}
