package rules

import (
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/script"
)

// runOf returns the run that the expressions of env's page share.
func runOf(env *field.Env) *script.Run {
	d, ok := env.Document.(*document)
	if !ok {
		return script.NewRun(script.Page{Env: env})
	}
	if d.exprs == nil {
		d.exprs = script.NewRun(script.Page{Env: env, Status: d.Status, Size: len(d.Body)})
	}
	return d.exprs
}
