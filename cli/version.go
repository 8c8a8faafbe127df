package cli

import (
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/plainjson"
)

type version struct {
	Version  string            `json:"version"`
	Commit   string            `json:"commit,omitempty"`
	Go       string            `json:"go"`
	Platform string            `json:"platform"`
	Modules  map[string]string `json:"modules,omitempty"`
}

func (a *app) versionCommand() *cobra.Command {
	var verbose, asJSON bool
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(),
		RunE: func(*cobra.Command, []string) error {
			v := readVersion()
			if !verbose {
				v.Modules = nil
			}
			if asJSON {
				return a.printJSON(v)
			}
			fmt.Fprint(a.stdout, "skitter ", v.Version)
			if v.Commit != "" {
				fmt.Fprint(a.stdout, " commit ", v.Commit)
			}
			fmt.Fprintf(a.stdout, " (%s %s)\n", v.Go, v.Platform)
			for _, path := range slices.Sorted(maps.Keys(v.Modules)) {
				fmt.Fprintln(a.stdout, path, v.Modules[path])
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "add the libraries' versions")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func readVersion() version {
	v := version{Version: skitter.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Modules: map[string]string{}}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return v
	}
	for _, dep := range info.Deps {
		v.Modules[dep.Path] = dep.Version
	}
	v.Commit, _ = module.PseudoVersionRev(info.Main.Version) // all that go install PATH@VERSION records
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			v.Commit = setting.Value[:min(len(setting.Value), 12)]
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			v.Commit += "+changes"
		}
	}
	return v
}

// printJSON writes value as one line.
func (a *app) printJSON(value any) error {
	return withStatus(statusSystem, plainjson.NewEncoder(a.stdout).Encode(value))
}
