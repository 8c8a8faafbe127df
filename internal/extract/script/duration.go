package script

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A duration is Python's timedelta, in microseconds.
type duration int64

const (
	second      duration = 1e6
	day                  = 24 * 60 * 60 * second
	maxDuration          = 10_000 * 366 * day
)

var errDateRange = errors.New("a date must be in the years from 1 to 9999")

func newDuration(c call) (starlark.Value, error) {
	units := [...]duration{day, second, 1, 1000, 60 * second, 60 * 60 * second, 7 * day}
	var n [len(units)]number
	err := c.unpack("days?", &n[0], "seconds?", &n[1], "microseconds?", &n[2], "milliseconds?", &n[3], "minutes?", &n[4], "hours?", &n[5], "weeks?", &n[6])
	var total duration
	for i := 0; i < len(units) && err == nil; i++ {
		if n[i].digits != nil {
			var part duration
			part, err = units[i].times(n[i].decimal)
			total += part
		}
	}
	return total, err
}

func (d duration) times(n decimal) (duration, error) {
	product := decimal{new(big.Int).Mul(n.digits, big.NewInt(int64(d))), n.places}.rescale(0).digits
	if product.CmpAbs(big.NewInt(int64(maxDuration))) > 0 {
		return 0, errDateRange
	}
	return duration(product.Int64()), nil
}

// days rounds down, so that the rest is never negative.
func (d duration) days() int64 { return int64((d - d.rest()) / day) }

func (d duration) rest() duration { return (d%day + day) % day }

func durationMethods() methods {
	return methods{"total_seconds": func(c call) (starlark.Value, error) { return seconds(int64(self[duration](c))), c.unpack() }}
}

func (d duration) attribute(_ *Run, name string) (starlark.Value, error) {
	switch name {
	case "days":
		return starlark.MakeInt64(d.days()), nil
	case "seconds":
		return starlark.MakeInt64(int64(d.rest() / second)), nil
	}
	return nil, nil
}

func (d duration) String() string {
	s := d.rest() / second
	clock := fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	switch d.days() {
	case 0:
		return clock
	case 1, -1:
		return fmt.Sprintf("%d day, %s", d.days(), clock)
	}
	return fmt.Sprintf("%d days, %s", d.days(), clock)
}

func (d duration) Type() string { return "timedelta" }

func (d duration) Freeze() {}

func (d duration) Truth() starlark.Bool { return d != 0 }

func (d duration) Hash() (uint32, error) { return starlark.MakeInt64(int64(d)).Hash() }

func (d duration) Cmp(other starlark.Value, _ int) (int, error) {
	o, _ := other.(duration)
	return cmp.Compare(d, o), nil
}

func (d duration) Binary(op syntax.Token, other starlark.Value, _ starlark.Side) (starlark.Value, error) {
	one := asDecimal(starlark.MakeInt(1))
	switch o, isDuration := other.(duration); {
	case isDuration && op == syntax.PLUS:
		return (d + o).times(one)
	case isDuration && op == syntax.MINUS:
		return (d - o).times(one)
	case isExact(other) && op == syntax.STAR:
		return d.times(asDecimal(other))
	}
	return nil, nil
}
