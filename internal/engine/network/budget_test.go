package network

import "testing"

func TestCrawlsThatShareABudgetHaveOneOverdraft(t *testing.T) {
	var shared SharedBudget
	first, second := &Network{}, &Network{}
	large, other := &share{budget: shared.or(3200), owner: first}, &share{budget: shared.or(3200), owner: second}
	if large.tryGrowTo(4000) != nil {
		t.Fatal("the first large body waits")
	}
	large.whole.Store(true)
	other.budget.passOverdraft(second)
	if other.tryGrowTo(100) != nil || other.tryGrowTo(4000) == nil {
		t.Error("a small body must get past, and a large one wait, even after its own crawl's fetch")
	}
	large.budget.passOverdraft(first)
	if other.tryGrowTo(4000) != nil {
		t.Error("it still waits while the page with the overdraft fetches")
	}
}
