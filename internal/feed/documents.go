package feed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
)

// documents writes a Markdown file for each item, inside one folder. All goes through
// an [os.Root], so neither a scraped name nor a link can lead out of it.
//
// It keeps no cursor. A resumed run reads the log from its start, gives each item the
// same name again, and leaves alone a file that already has the right content.
type documents struct {
	source
	folder         string
	prefix, suffix string // of each name in the folder
	held           hold
	root           *os.Root        // nil until there is something to write
	files          []string        // of this run
	taken          map[string]bool // in lower case, as some file systems compare them: true for a file, false for a folder
	earlier        manifest
}

// A manifest lists the files that a crawl has written, so that -O can remove those whose items are gone.
type manifest struct {
	Version int      `json:"version"`
	Files   []string `json:"files"`
}

const manifestVersion = 1

// isDocuments reports whether the feed has a file for each item. In any other format, %(path)s is a spider's argument.
func (p *plan) isDocuments() bool {
	return p.Format == markdownFormat && strings.Contains(p.target, pathParameter)
}

func (p *plan) checkDocuments() error {
	_, after, _ := strings.Cut(p.target, pathParameter)
	switch {
	case !p.isDocuments():
		return nil
	case p.kind != toFile || p.Compression != "none" || p.BatchItemCount > 0 || strings.Contains(p.target, "%(batch_"):
		return errors.New("a file for each item needs a local folder, with no compression and no batches")
	case strings.Contains(after, pathParameter) || !filepath.IsLocal("a"+after) || strings.Contains(after, ".."):
		return errors.New("a file for each item is named like docs/%(path)s.md")
	}
	return nil
}

// documentsFolder splits the name of a feed of documents around its path parameter.
func (p *plan) documentsFolder() (folder, prefix, suffix string) {
	before, after, _ := strings.Cut(p.target, pathParameter)
	folder, prefix = filepath.Split(fillBatch(before, 0, time.Time{}))
	return filepath.Clean(folder), prefix, filepath.ToSlash(fillBatch(after, 0, time.Time{}))
}

func openDocuments(src source) (writer, int64, error) {
	d := &documents{source: src, taken: map[string]bool{}}
	d.folder, d.prefix, d.suffix = src.documentsFolder()
	if err := CheckCreatable(filepath.Join(d.folder, d.manifestName())); err != nil {
		return nil, 0, err
	}
	entries, _ := os.ReadDir(d.folder) // it need not exist
	d.held = src.opts.holdIf(slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }))
	name := filepath.Join(d.folder, d.manifestName())
	data, err := os.ReadFile(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, 0, unwritable(err)
	case json.Unmarshal(data, &d.earlier) != nil:
		return nil, 0, Refusef("%s, which lists the files of the last run, is damaged; remove it", name)
	case d.earlier.Version > manifestVersion:
		return nil, 0, Refusef("a newer skitter wrote %s (format %d); upgrade", name, d.earlier.Version)
	}
	return d, 0, nil
}

// manifestName differs between crawls, so that several may share a folder.
func (d *documents) manifestName() string {
	return ".skitter-files" + suffixOf(fmt.Sprintf("%q %q %q %q", d.run.Spider, d.run.Args, d.prefix, d.suffix)) + ".json"
}

func (d *documents) hold() hold { return d.held }

func (d *documents) spent() int64 { return 0 }

func (d *documents) write(_ context.Context, items []Item) error {
	for _, item := range items {
		var record skitter.Record
		if err := record.UnmarshalJSON(item.JSON); err != nil {
			return err
		}
		name, from, err := pathOf(&record)
		if err != nil {
			return err
		}
		if err := d.put(d.claim(name, from, item.ID), document(&record)); err != nil {
			return err
		}
	}
	return nil
}

// claim returns a file's name that no other item of the run has, as a file or a folder.
func (d *documents) claim(name, from string, id int64) string {
	file := d.prefix + name + d.suffix
	if !d.isFree(file) {
		file = d.prefix + name + suffixOf(from) + d.suffix
	}
	for try := 0; !d.isFree(file); try++ {
		file = d.prefix + path.Base(name) + suffixOf(fmt.Sprint(id, try)) + d.suffix
	}
	d.files = append(d.files, file)
	for part, isFile := strings.ToLower(file), true; part != "."; part, isFile = path.Dir(part), false {
		d.taken[part] = isFile
	}
	return file
}

func (d *documents) isFree(file string) bool {
	file = strings.ToLower(file)
	_, exists := d.taken[file]
	for dir := path.Dir(file); dir != "." && !exists; dir = path.Dir(dir) {
		exists = d.taken[dir]
	}
	return !exists
}

// put gives a file its content in one step.
func (d *documents) put(name string, content []byte) (err error) {
	if d.root == nil {
		if err = os.MkdirAll(d.folder, 0o777); err == nil {
			d.root, err = os.OpenRoot(d.folder)
		}
		if err != nil {
			return unwritable(err)
		}
	}
	old, err := d.root.ReadFile(name)
	if err == nil && bytes.Equal(old, content) {
		return nil
	}
	replaces := err == nil
	if err := d.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return unwritable(err)
	}
	temp := d.manifestName() + ".tmp"
	file, err := d.root.Create(temp)
	if err != nil {
		return unwritable(err)
	}
	_, err = file.Write(content)
	if err == nil && replaces { // a power cut must not leave an empty file for a good one
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = d.root.Rename(temp, name)
	}
	return unwritable(err)
}

// finish removes the files of earlier runs that this one lacks, but only if it saw the whole site.
func (d *documents) finish(_ context.Context, outcome Outcome) error {
	if d.files == nil && d.earlier.Files == nil {
		return nil
	}
	listed := map[string]bool{}
	for _, name := range slices.Concat(d.earlier.Files, d.files) {
		listed[name] = true
	}
	if err := d.putManifest(listed); err != nil {
		return err
	}
	if d.Overwrite && outcome.Good && outcome.Finished {
		for _, name := range d.earlier.Files {
			if err := d.removeStale(name, listed); err != nil {
				return err
			}
		}
	}
	d.opts.Stored(Stored{URI: d.target, Scheme: d.scheme, Format: d.Format, Items: len(d.files)})
	return d.putManifest(listed)
}

func (d *documents) removeStale(name string, listed map[string]bool) error {
	if d.taken[strings.ToLower(name)] { // on some file systems, another spelling is the same file
		return nil
	}
	if err := d.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unwritable(err)
	}
	delete(listed, name)
	for dir := path.Dir(name); dir != "." && d.root.Remove(dir) == nil; { // which fails unless it is empty
		dir = path.Dir(dir)
	}
	return nil
}

func (d *documents) putManifest(listed map[string]bool) error {
	data, err := json.MarshalIndent(manifest{manifestVersion, slices.Sorted(maps.Keys(listed))}, "", " ")
	if err != nil {
		return err
	}
	return d.put(d.manifestName(), data)
}

func (d *documents) release() error {
	if d.root == nil {
		return nil
	}
	return d.root.Close()
}
