package sdk

import (
	"bytes"
	"errors"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// require raises the project's go.mod to all that skitter's own requires, plug-ins
// included. The go command then has nothing to look up, whichever are imported.
func require(project string, skitterMod []byte) error {
	ours, err := modfile.Parse("go.mod", skitterMod, nil)
	if err != nil {
		return err
	}
	path := filepath.Join(project, "go.mod")
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	theirs, err := modfile.Parse(path, before, nil)
	if err != nil {
		return err
	}
	if theirs.Go == nil || version.Compare("go"+theirs.Go.Version, "go"+ours.Go.Version) < 0 {
		if err := theirs.AddGoStmt(ours.Go.Version); err != nil {
			return err
		}
	}
	// The go command obeys these only in the main module.
	for _, setting := range ours.Godebug {
		if !slices.ContainsFunc(theirs.Godebug, func(g *modfile.Godebug) bool { return g.Key == setting.Key }) {
			if err := theirs.AddGodebug(setting.Key, setting.Value); err != nil {
				return err
			}
		}
	}
	var all []*modfile.Require
	for _, had := range theirs.Require {
		all = append(all, &modfile.Require{Mod: had.Mod, Indirect: had.Indirect})
	}
	for _, needed := range ours.Require {
		i := slices.IndexFunc(all, func(r *modfile.Require) bool { return r.Mod.Path == needed.Mod.Path })
		if i < 0 {
			all = append(all, &modfile.Require{Mod: needed.Mod, Indirect: true})
		} else if semver.Compare(all[i].Mod.Version, needed.Mod.Version) < 0 {
			all[i].Mod = needed.Mod
		}
	}
	theirs.SetRequireSeparateIndirect(all)
	theirs.Cleanup()
	return rewrite(path, before, modfile.Format(theirs.Syntax))
}

func addSums(project string, skitterSum []byte) error {
	path := filepath.Join(project, "go.sum")
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := strings.FieldsFunc(string(before)+"\n"+string(skitterSum), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(lines)
	return rewrite(path, before, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"))
}

// rewrite replaces a user's file whole or not at all.
func rewrite(path string, before, after []byte) error {
	if bytes.Equal(before, after) {
		return nil
	}
	if err := os.WriteFile(path+".new", after, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
