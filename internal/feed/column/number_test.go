package column_test

import (
	"math/big"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/skitter/skitter/internal/feed/column"
)

func TestNumbersAreExact(t *testing.T) {
	exactly := func(text string) *big.Rat {
		r, _ := new(big.Rat).SetString(text)
		return r
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?(0|[1-9][0-9]{0,21})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,2})?`).Draw(t, "number")
		n, want, typ := column.ParseNumber(text), exactly(text), column.Of([]byte(text))
		if got := n.Unscaled(typ.Scale) + "e-" + strconv.Itoa(typ.Scale); exactly(got).Cmp(want) != 0 {
			t.Errorf("unscaled, it is %s", got)
		}
		if i, ok := n.Int(64); ok != (want.IsInt() && want.Num().IsInt64()) || ok && i != want.Num().Int64() {
			t.Errorf("as an integer it is %d, %v", i, ok)
		}
		nearest, _ := want.Float64()
		same := exactly(strconv.FormatFloat(nearest, 'e', -1, 64)).Cmp(want) == 0
		if f, ok := n.Float(64); ok != same || f != nearest || typ.Precise == same {
			t.Errorf("as a double it is %v, %v, and its type %+v", f, ok, typ)
		}
	})
}

func TestAHugeExponentCostsNothing(t *testing.T) {
	for _, text := range []string{"1e99999999999999999999", "1e-99999999999999999999"} {
		if typ := column.Of([]byte(text)); typ.Kind != column.Decimal || !typ.Precise {
			t.Errorf("%s is %+v", text, typ)
		}
	}
}
