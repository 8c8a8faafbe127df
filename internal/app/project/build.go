package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
	if program = filepath.Join(bin, "skitter"); runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := p.updateModule(); err != nil {
		return "", err
	}
	// Linking is most of a warm build, and debugging data much of that.
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, ".")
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
