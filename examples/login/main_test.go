package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/skitter/skitter/crawl"
)

func Example() {
	main()
	// Output:
	// {"sku":"B-1","day":"2025-03-03T00:00:00Z"}
	// {"sku":"B-2","day":"2025-04-09T00:00:00Z"}
}

func TestAWrongPasswordIsASpiderError(t *testing.T) {
	if err := run(t.Context(), "wrong"); !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), "refused") {
		t.Errorf("the error is %v", err)
	}
}
