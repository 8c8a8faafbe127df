// Package spider is the registry of built-in spiders, which plug-ins add. Such a spider
// runs outside any project, and in a project that has none of the same name.
//
// The registry is written only during package initialization, so it needs no lock.
package spider

import "github.com/skitter/skitter"

var builders = map[string]func() skitter.Spider{}

// Register adds a spider under its own name. Call it from a plug-in's init.
func Register(build func() skitter.Spider) { builders[build().Name()] = build }

// Find returns the function that builds the named spider, or nil.
func Find(name string) func() skitter.Spider { return builders[name] }
