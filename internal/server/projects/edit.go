package projects

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/app/project"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/records"
)

// ReadFile returns the text of one of v's rule files.
func (s *Store) ReadFile(v records.Version, name string) (string, error) {
	if !isRulePath(name) {
		return "", errNoRulePath(name)
	}
	text, err := os.ReadFile(filepath.Join(s.dir(v.Content), filepath.FromSlash(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errkind.NotFound.Errorf("version '%s' has no file %s", v.Name, name)
	}
	return string(text), err
}

// SaveFile makes a new version of a project, or a new project, in which one rule file has
// this text. base is the version that the edit began from, or "". If the file has changed
// since base, the edit is refused.
func (s *Store) SaveFile(ctx context.Context, projectName, base, name, text string) (records.Version, error) {
	v := records.Version{Project: projectName, Name: "edit-" + NewVersionName(), Origin: records.FromEditor}
	if err := checkNames(v.Project, v.Name); err != nil {
		return v, err
	}
	if !isRulePath(name) {
		return v, errNoRulePath(name)
	}
	if len(text) > maxRuleFile {
		return v, errkind.TooLarge.Errorf("a rule file may have up to %d MiB", maxRuleFile>>20)
	}
	s.edit.Lock()
	defer s.edit.Unlock()
	files := map[string]source{project.SettingsFile: textSource("")}
	latest, err := s.Find(ctx, projectName, "")
	if err == nil {
		files, err = s.filesToEdit(latest, base, name)
	} else if errkind.Of(err) == errkind.NotFound {
		err = nil
	}
	if err != nil {
		return v, err
	}
	files[name] = textSource(text)
	v.Served, v.Edited = latest.Served, slices.Compact(slices.Sorted(slices.Values(append(latest.Edited, name))))
	return s.add(ctx, v, files, func(v records.Version) error {
		i := slices.IndexFunc(v.Spiders, func(l project.Listing) bool { return l.File == name })
		if i < 0 {
			return errNoRulePath(name)
		} else if v.Spiders[i].Error != "" {
			return errkind.Invalid.Errorf("%s", v.Spiders[i].Error)
		}
		return nil
	})
}

func (s *Store) filesToEdit(latest records.Version, base, name string) (map[string]source, error) {
	if base != "" && base != latest.Name {
		now, _ := s.ReadFile(latest, name) // either may lack the file
		from, err := s.Records.Version(latest.Project, base)
		if was, _ := s.ReadFile(from, name); err != nil || was != now {
			return nil, errkind.Conflict.Errorf("the project has changed since version '%s'; read %s again, or save with no base to replace it", base, name)
		}
	}
	return storedFiles(s.dir(latest.Content))
}

func textSource(text string) source {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}
