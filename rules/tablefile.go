package rules

import (
	"fmt"
	"maps"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/table"
)

// A tableFile is the table that a rule file names as its own.
type tableFile struct {
	at         *node
	name, path string
}

func (c *compiler) compileTable(n *node) *tableFile {
	name := c.fixedText(n)
	if name == "" {
		return nil
	}
	path, _ := c.namedFile(n, name)
	return &tableFile{at: n, name: name, path: path}
}

// load reads the rows, if they are to come from the file's own table.
func (t *Table) load() error {
	if t.own == nil {
		return nil
	}
	rows, err := table.Collect(rowFile{path: t.own.path, names: append(t.file.outline.arguments.names(), sourceField)}.read)
	if err != nil {
		return fmt.Errorf("%s: %s: %w", t.own.at.Place, t.name, err)
	}
	t.given = make([]Row, len(rows))
	for i, row := range rows {
		t.given[i] = Row(row)
	}
	return nil
}

// Sample returns a plain spider for trying the rules on single pages. It has the arguments
// of the first row that can run, except where it is given others.
func (t *Table) Sample() skitter.Spider { return &sample{spider{file: t.file}, t} }

type sample struct {
	spider
	of *Table
}

func (s *sample) Arguments() []skitter.Argument { return s.of.Arguments() }

func (s *sample) SetArguments(given map[string]string) (map[string]string, error) {
	if _, err := s.of.SetArguments(given); err != nil {
		return nil, err
	}
	arguments := s.of.firstThatRuns().arguments
	maps.Copy(arguments, given)
	return s.spider.SetArguments(arguments)
}
