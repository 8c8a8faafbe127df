package html

// maxActive is how many unclosed formatting elements (a, b, font...) are
// remembered in one table cell, or outside any. Past it the oldest is
// forgotten: it stays in the tree, but is not reopened.
const maxActive = 128

// repairBudget is the work that a page may spend on misnested tags. Copying a
// formatting element costs the length of its start tag plus cloneCost, and
// taking an element from the middle of the stack costs one for each above it.
// Once it is spent, formatting is not reopened and misnested end tags are ignored.
func repairBudget(size int) int { return 1<<20 + 2*size }

const cloneCost = 8

// spend reports whether the budget covers cost. After one refusal it refuses all.
func (p *parser) spend(cost int) bool {
	p.budget = max(p.budget-cost, -1)
	return p.budget >= 0
}
