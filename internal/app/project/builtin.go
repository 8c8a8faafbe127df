package project

import "github.com/skitter/skitter"

var builtins = map[string]func() skitter.Spider{}

// RegisterBuiltin adds a spider that runs in any project that has none of its name,
// and outside one. It is for a plug-in's init.
func RegisterBuiltin(build func() skitter.Spider) { builtins[build().Name()] = build }

// Builtin returns the registered spider of that name.
func Builtin(name string) (Spider, bool) {
	build, ok := builtins[name]
	return Spider{Name: name, New: build}, ok
}
