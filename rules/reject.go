package rules

import (
	"slices"

	"github.com/skitter/skitter"
)

// reject compiles the file's reject into a [skitter.Config.Reject], which is nil without one.
func (c *compiler) reject(n *node) func(*skitter.Response) bool {
	var signs []*query
	for _, sign := range members(n) {
		signs = append(signs, c.loneQuery(sign, input{}))
	}
	if len(signs) == 0 {
		return nil
	}
	return func(resp *skitter.Response) bool {
		return slices.ContainsFunc(signs, func(q *query) bool { return q.isIn(resp) })
	}
}

// rejects applies the reject of the response's own row.
func (t *Table) rejects(resp *skitter.Response) bool {
	r := t.sessions[resp.Request.Session]
	return r != nil && r.program.config.Reject != nil && r.program.config.Reject(resp)
}
