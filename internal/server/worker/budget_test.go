package worker

import (
	"errors"
	"testing"
)

func TestOnlyLargeAnswersAreRefusedWhenTheBudgetIsFull(t *testing.T) {
	var budget AnswerBudget
	var first, second, third, small int
	if err := errors.Join(budget.Resize(&first, MaxAnswer), budget.Resize(&second, MaxAnswer), budget.Resize(&small, 1000)); err != nil {
		t.Fatal(err)
	}
	if err := budget.Resize(&third, 1<<20); !errors.Is(err, errNoRoom) || third != 0 {
		t.Errorf("a third large answer got %d bytes: %v", third, err)
	}
	budget.Release(&first)
	if err := budget.Resize(&third, 1<<20); err != nil {
		t.Errorf("after one has left: %v", err)
	}
}
