// Package rules makes spiders of rule files: YAML that says where to start, which
// links to follow and which fields to take. docs/rules.md describes the format.
//
//	file, err := rules.Load("shop.yaml")
//	…
//	result, err := crawl.Run(ctx, file.Spider(), crawl.Overwrite("items.jsonl"))
//
// An argument may stand in any value, so a file is compiled twice by the same
// code: when it is loaded, passing over the values that wait for an argument, and
// again for each spider once its arguments are known.
//
// The files named compile*.go read the YAML, report its mistakes and build a program,
// which never changes afterwards. The other files run that program. Fields and queries
// are evaluated by the same code as the tags of [skitter.Response.Scan].
package rules

import (
	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/script"
)

// A File is a rule file that has been checked. It never changes, and is safe for
// concurrent use.
type File struct {
	root *node
	// outline is the program less the values that wait for an argument.
	outline *program
	version string
	code    compiledCode
	locate  func(name string) (string, error)
}

// Load reads the rule file at path, as [Parse] does.
func Load(path string) (*File, error) {
	data, err := yamltree.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse checks the rule file in data. Its error lists the file's mistakes, each
// beginning with name:line:column.
// The files that it names, a script and the rows of for_each, are found from name's folder.
func Parse(name string, data []byte) (*File, error) { return ParseWith(name, data, besides(name)) }

// ParseWith is [Parse] for a rule file that may not read any file it likes. locate is given
// each name of a file as the rules wrote it, and returns its path or refuses it.
func ParseWith(name string, data []byte, locate func(name string) (path string, err error)) (*File, error) {
	root, err := yamltree.Parse(name, data)
	if err != nil {
		return nil, err
	}
	f := &File{root: root, locate: locate, code: compiledCode{exprs: map[*node]*script.Expr{}}}
	if f.outline, err = f.compile(nil, nil); err != nil {
		return nil, err
	}
	f.version = f.code.digestWith(versionOf(root))
	return f, nil
}

// Name returns the name of the file's spider.
func (f *File) Name() string { return f.outline.name }

// Kinds returns the names of the file's kinds of page, in order.
func (f *File) Kinds() []string { return f.outline.kinds() }

// Spider returns a new spider for one crawl. Its items are [*skitter.Record]s,
// whose Type is the kind of page that began them. Mistakes that depend on its
// arguments are refused when they are set, before the first request.
// If the file names a table, the spider is a [*Table].
func (f *File) Spider() skitter.Spider {
	if own := f.outline.tableFile; own != nil {
		return &Table{file: f, name: own.name, own: own}
	}
	return &spider{file: f}
}
