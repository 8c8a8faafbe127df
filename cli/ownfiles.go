package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/spf13/pflag"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/settings"
)

// checkOwnFiles fails if --logfile, --pidfile or --profile names a file that another flag
// writes too.
func (g *globalFlags) checkOwnFiles(flags *pflag.FlagSet) error {
	if g.logFile == "" && g.pidFile == "" && g.profile.path == "" {
		return nil
	}
	writers := map[string][]skitter.Feed{} // by flag
	for _, name := range []string{"output", "overwrite-output"} {
		values, _ := flags.GetStringArray(name) // none, if the command has no such flag
		for _, value := range values {
			f, _ := feed.ParseFlag(value, false) // the command reports a bad one
			writers[name] = append(writers[name], f)
		}
	}
	for _, name := range []string{"logfile", "pidfile", "profile"} {
		given, _ := flags.GetString(name)
		if !isOwnFile(given) {
			continue
		}
		for other, files := range writers {
			if feed.Writes(files, "", given) {
				return fmt.Errorf("--%s and --%s both write %s; give each a file of its own", other, name, given)
			}
		}
		writers[name] = []skitter.Feed{{URI: given}}
	}
	return nil
}

// checkFeeds does the same for FEEDS, which is known only once the spider's settings
// apply.
func (g *globalFlags) checkFeeds(s *settings.Settings, spider string) error {
	feeds, _ := feed.FromSettings(s) // the crawler has accepted them
	for name, given := range map[string]string{"pidfile": g.pidFile, "profile": g.profile.path} {
		if isOwnFile(given) && feed.Writes(feeds, spider, given) {
			return fmt.Errorf("FEEDS and --%s both write %s; give each a file of its own", name, given)
		}
	}
	return nil
}

// isOwnFile is false for a device or pipe, which writers may share.
func isOwnFile(path string) bool {
	info, err := os.Stat(path)
	return path != "" && (err != nil || info.Mode().IsRegular())
}

var (
	pidStart     = regexp.MustCompile(`^\d*\s*$`)
	profileStart = regexp.MustCompile(`^\x1f|^$`) // as gzip begins
)

// holdsOther reports whether path is a file that does not begin as expected. That happens
// when a flag lacks its value and takes the spider's file instead.
func holdsOther(path string, expected *regexp.Regexp) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 64))
	return err != nil || !expected.Match(start)
}
