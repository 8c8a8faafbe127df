package feed

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/web/remote"
)

var (
	parameter    = regexp.MustCompile(`%%|%\((\w+)\)(0?\d{0,2})([sd])`)
	formatSuffix = regexp.MustCompile(`:([A-Za-z][A-Za-z0-9]*)$`)
	unsafeInName = regexp.MustCompile(`[/\\:*?"<>|%\x00-\x1f]|^\.+$`)
)

// ParseFlag reads the value of -o, or with overwrite of -O: URI[:FORMAT].
func ParseFlag(value string, overwrite bool) (skitter.Feed, error) {
	f := skitter.Feed{URI: value, Overwrite: overwrite}
	if m := formatSuffix.FindStringSubmatchIndex(value); m != nil {
		uri, name := value[:m[0]], value[m[2]:]
		// In a URL, or in sqlite:shop, the colon is part of the address.
		if _, err := findFormat(name); err == nil || schemeOf(value) == "" || uri == "stdout" {
			f.URI, f.Format = uri, name
		}
	}
	if f.URI == "stdout" && f.Format != "" {
		f.URI = "-"
	}
	_, err := newPlan(f, Options{}.withDefaults().Settings)
	return f, err
}

// schemeOf returns "" for a path.
func schemeOf(uri string) string {
	return remote.Scheme(uri, func(scheme string) bool {
		_, registered := schemes.find(scheme)
		return registered || pluginOf[scheme].pkg != "" || scheme == "stdout"
	})
}

func findFormat(name string) (string, error) {
	switch name = strings.ToLower(name); {
	case name == "jl" || name == "jsonlines" || name == "ndjson":
		return "jsonl", nil
	case name == "markdown":
		return markdownFormat, nil
	case name == "tsv" || slices.Contains(Formats(), name):
		return name, nil
	case pluginOf[name].isFormat:
		return "", notLinked(name)
	}
	return "", Refusef("no format %q among %s%s", name, strings.Join(Formats(), ", "), suggest.Hint(name, Formats()))
}

// extensions splits "items.csv.gz" into "csv" and "gz".
func extensions(name string) (format, compression string) {
	name = strings.ToLower(name)
	ext := path.Ext(name)
	if slices.Contains([]string{".gz", ".zst", ".bz2", ".xz", ".lzma", ".zip"}, ext) {
		compression, ext = ext[1:], path.Ext(strings.TrimSuffix(name, ext))
	}
	return strings.TrimPrefix(ext, "."), compression
}

// redact returns a URI without what may be secret: the password, the query but
// for a table's name, and a webhook's path.
func redact(uri string) string {
	scheme := schemeOf(uri)
	if scheme == "" || scheme == "file" {
		return uri
	}
	head, rest, ok := strings.Cut(uri, "//")
	if !ok {
		head, rest = "", uri
	} else {
		head += "//"
		// An unescaped password may hold any character, so the last @ counts.
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			if _, err := url.Parse(parameter.ReplaceAllString(uri, "0")); err == nil {
				at = strings.LastIndex(rest[:strings.IndexAny(rest+"/", "/?")], "@")
			}
			rest = rest[at+1:]
		}
	}
	rest, query, _ := strings.Cut(rest, "?")
	if host, hidden, _ := strings.Cut(rest, "/"); isWebhook(scheme) && hidden != "" {
		return head + host + "/…"
	}
	if values, _ := url.ParseQuery(query); values.Has("table") {
		rest += "?table=" + values.Get("table")
	}
	return head + rest
}

func isWebhook(scheme string) bool { return scheme == "http" || scheme == "https" }

// fillRun fills in the parameters that last for a run. An argument may be
// anyone's text, so it cannot choose a folder or a host.
func fillRun(uri string, params map[string]string, run Run, inURL bool) (string, error) {
	values := map[string]string{}
	maps.Copy(values, run.Args)
	values["name"], values["job"], values["run"] = run.Spider, run.Job, strconv.Itoa(run.Number)
	for name, value := range values {
		values[name] = unsafeInName.ReplaceAllString(value, "_")
		if inURL {
			values[name] = strings.ReplaceAll(url.QueryEscape(values[name]), "+", "%20")
		}
	}
	values["time"] = run.Started.UTC().Format("2006-01-02T15-04-05") + "+00-00"
	maps.Copy(values, params)
	var errs []error
	filled := parameter.ReplaceAllStringFunc(uri, func(p string) string {
		m := parameter.FindStringSubmatch(p)
		if p == "%%" || m[1] == "batch_id" || m[1] == "batch_time" {
			return p
		}
		value, ok := values[m[1]]
		if !ok {
			names := append(slices.Sorted(maps.Keys(values)), "batch_id", "batch_time")
			errs = append(errs, Refusef("no parameter %q among %s%s", m[1], strings.Join(names, ", "), suggest.Hint(m[1], names)))
		}
		return pad(value, m[2])
	})
	return filled, errors.Join(errs...)
}

// LinesFile returns the path of a file of JSON lines that is not a feed, but is named
// like one, and must not be any of feeds.
func LinesFile(name string, run Run, feeds []skitter.Feed) (string, error) {
	extension, compression := extensions(name)
	format, _ := findFormat(extension)
	if schemeOf(name) != "" || compression != "" || format != "" && format != "jsonl" && format != "json" || strings.Contains(name, "%(batch_") {
		return "", Refusef("%s: it is one plain file of JSON lines; name it like changes.jsonl", redact(name))
	}
	filled, err := fillRun(name, nil, run, false)
	if err != nil {
		return "", err
	}
	if Writes(feeds, run.Spider, name) {
		return "", Refusef("%s is a feed too; give each a place of its own", name)
	}
	return fillBatch(filled, 0, run.Started), nil
}

// Writes reports whether one of a spider's feeds writes the file, by any name for it.
func Writes(feeds []skitter.Feed, spider, file string) bool {
	resolve := func(path string) string {
		absolute, _ := filepath.Abs(strings.ReplaceAll(path, "%(name)s", unsafeInName.ReplaceAllString(spider, "_")))
		return realPath(absolute)
	}
	return slices.ContainsFunc(feeds, func(f skitter.Feed) bool {
		path := f.URI
		if scheme := schemeOf(path); scheme == "file" {
			path, _ = remote.FilePath(path) // a bad one is refused elsewhere
		} else if scheme != "" {
			return false
		}
		return path != "" && resolve(path) == resolve(file)
	})
}

// fillBatch fills in what fillRun left. Batches count from 0.
func fillBatch(uri string, batch int, began time.Time) string {
	return parameter.ReplaceAllStringFunc(uri, func(p string) string {
		switch m := parameter.FindStringSubmatch(p); m[1] {
		case "batch_id":
			return pad(strconv.Itoa(batch+1), m[2])
		case "batch_time":
			return began.UTC().Format("2006-01-02T15-04-05.000000") + "+00-00"
		}
		return "%"
	})
}

func pad(value, width string) string {
	n, _ := strconv.Atoi(width) // no width is 0
	return fmt.Sprintf("%0*s", n, value)
}
