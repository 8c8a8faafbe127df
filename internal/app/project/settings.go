package project

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skitter/skitter/settings"
)

// pathSetting matches the names of the settings that hold a path.
var pathSetting = regexp.MustCompile(`(DIR|_FILE|_STORE|_LIST_PATH)$`)

// Apply sets the values of skitter.yaml in s, which must have only defaults so far.
// Relative paths are taken from the project's folder, wherever the command runs.
func (p *Project) Apply(s *settings.Settings) error {
	if err := s.SetFile(p.Path(SettingsFile), settings.Project); err != nil {
		return err
	}
	if p.Path() == "." {
		return nil
	}
	errs := []error{p.anchorFeeds(s)}
	for _, entry := range s.All() {
		if _, isText := entry.Value.(string); isText && pathSetting.MatchString(entry.Name) {
			if path := s.String(entry.Name); isRelative(path) {
				errs = append(errs, s.Set(entry.Name, p.anchor(path), entry.Priority))
			}
		}
	}
	return errors.Join(errs...)
}

func (p *Project) anchorFeeds(s *settings.Settings) error {
	var feeds map[string]*map[string]any
	if err := s.Decode("FEEDS", &feeds); err != nil || len(feeds) == 0 {
		return err
	}
	anchored := map[string]any{}
	for uri, options := range feeds {
		if isRelative(uri) {
			uri = p.anchor(uri)
		}
		anchored[uri] = options
	}
	// Maps merge, so the first write is to forget the old keys.
	return errors.Join(s.Set("FEEDS", nil, settings.Project), s.Set("FEEDS", anchored, settings.Project))
}

func (p *Project) anchor(path string) string { return filepath.Join(p.Path(), path) }

func isRelative(path string) bool {
	return path != "" && path != "-" && path[0] != '~' && !filepath.IsAbs(path) && !strings.Contains(path, ":")
}
