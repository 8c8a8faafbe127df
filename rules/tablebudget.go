package rules

import (
	"fmt"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// Every row of a table has a program of its own, so the limits of one file would
// allow ten thousand times their memory.
const (
	maxTableFilled  = 256 << 20
	maxTableQueried = 16 << 20
	valueOverhead   = 128 // bytes of a program for each value, beside its text
)

// A tableBudget counts what the programs of all rows take, and lets them share
// their queries. A spider that is no row has nil.
type tableBudget struct {
	filled, queried int
	queries         map[queryKey]*selector.Query
}

type queryKey struct {
	language field.Language
	source   string
}

func newTableBudget() *tableBudget { return &tableBudget{queries: map[queryKey]*selector.Query{}} }

func (b *tableBudget) spend(filled, queried int) {
	if b != nil {
		b.filled, b.queried = b.filled+filled, b.queried+queried
	}
}

// compiler returns what compiles a language's queries, each only once.
func (b *tableBudget) compiler(language field.Language) func(string) (*selector.Query, error) {
	if b == nil {
		return language.Compile
	}
	return func(source string) (q *selector.Query, err error) {
		key := queryKey{language, source}
		if q = b.queries[key]; q == nil {
			q, err = language.Compile(source)
			b.queries[key] = q
			b.spend(0, len(source))
		}
		return q, err
	}
}

func (b *tableBudget) err() error {
	switch {
	case b.filled > maxTableFilled:
		return fmt.Errorf("the rule file, filled in once for each row, comes to over %d MiB", maxTableFilled>>20)
	case b.queried > maxTableQueried:
		return fmt.Errorf("the rows' queries and patterns come to over %d MiB", maxTableQueried>>20)
	}
	return nil
}
