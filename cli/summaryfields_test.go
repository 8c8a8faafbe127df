package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func TestManyFieldsMakeAShortSummary(t *testing.T) {
	fields := make([]skitter.FillRate, 60)
	for i := range fields {
		fields[i] = skitter.FillRate{Field: fmt.Sprint("f", i), Rate: 1}
	}
	expect := func(want string) {
		t.Helper()
		if got := strings.Join(fillLines([]skitter.ItemType{{Items: 1, Fields: fields}}), "\n"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	expect("all 60 at 100%")
	fields[7].Rate, fields[8].Rate = 0.999, 0.001
	fields[50].Rate, fields[50].Was = 0.6, new(0.9)
	expect("f50 60% (was 90%), f8 <1%, f7 >99%, and 57 more at 100%")
	for i := 10; i < 40; i++ {
		fields[i].Rate = 0.5
	}
	expect("f50 60% (was 90%), f8 <1%, f10 50%, f11 50%, f12 50%, f13 50%, f14 50%, f15 50%, f16 50%,\n" +
		"  f17 50%, f18 50%, f19 50%, and 48 more at 50% or above")
}
