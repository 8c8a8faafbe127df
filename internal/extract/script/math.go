package script

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	starlarkmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// mathModule is Starlark's, for decimals. Only what rounds to a whole number is exact.
func mathModule() *module {
	m := &module{name: "math", members: methods{
		"floor": exactly(decimal.floor),
		"trunc": exactly(decimal.truncate),
		"ceil":  exactly(func(d decimal) starlark.Int { return starlark.MakeInt(0).Sub(d.negated().floor()) }),
		"log10": func(c call) (starlark.Value, error) {
			var x number
			if err := c.unpack("x", &x); err != nil {
				return nil, err
			}
			f, _ := starlark.AsFloat(toFloat(x.decimal))
			return fromFloat(starlark.Float(math.Log10(f))), nil
		},
	}.values()}
	m.members["inf"] = starlark.Float(math.Inf(1))
	for name, member := range starlarkmath.Module.Members {
		if m.members.Has(name) {
			continue
		}
		m.members[name] = fromFloat(member)
		if builtin, ok := member.(*starlark.Builtin); ok {
			m.members[name] = inexactly(builtin).bind(name, nil)
		}
	}
	return m
}

// A number is an argument that is an int or a decimal.
type number struct {
	decimal
	isInt bool
}

func (n *number) Unpack(v starlark.Value) error {
	v = boolAsInt(v)
	if !isExact(v) {
		return wrongType(v, "a number")
	}
	_, n.isInt = v.(starlark.Int)
	n.decimal = asDecimal(v)
	return nil
}

func exactly(whole func(decimal) starlark.Int) function {
	return func(c call) (starlark.Value, error) {
		var x number
		if err := c.unpack("x", &x); err != nil {
			return nil, err
		}
		return c.made(whole(x.decimal))
	}
}

func inexactly(builtin starlark.Value) function {
	return func(c call) (starlark.Value, error) {
		args := make(starlark.Tuple, len(c.args))
		for i, arg := range c.args {
			args[i] = toFloat(arg)
		}
		result, err := starlark.Call(&c.thread, builtin, args, c.kwargs)
		if err != nil {
			return nil, err
		}
		return c.made(fromFloat(result))
	}
}

func toInt(c call) (starlark.Value, error) {
	if len(c.args) == 0 {
		return starlark.MakeInt(0), nil
	}
	switch v := c.args[0].(type) {
	case decimal:
		return c.made(v.truncate())
	case starlark.String:
		if len(v) > maxDigits {
			return nil, errLongNumber
		}
		c.args = append(starlark.Tuple{starlark.String(strings.TrimSpace(string(v)))}, c.args[1:]...)
		result, err := c.universal()
		if err != nil && len(c.args)+len(c.kwargs) == 1 {
			err = c.errorf("%s is not a whole number", c.brief(v))
		}
		return result, err
	}
	return c.universal()
}

func toDecimal(c call) (starlark.Value, error) {
	var v starlark.Value = starlark.MakeInt(0)
	if err := c.unpack("x?", &v); err != nil {
		return nil, err
	}
	switch v := boolAsInt(v).(type) {
	case decimal, starlark.Float:
		return v, nil
	case starlark.Int:
		return c.made(asDecimal(v))
	case starlark.String:
		d, err := parseDecimal(string(v))
		if err == nil {
			return c.made(d)
		}
		if f, floatErr := strconv.ParseFloat(string(v), 64); floatErr == nil && math.IsInf(f, 0) {
			return starlark.Float(f), nil
		}
		return nil, c.errorf("%w", err)
	}
	return nil, c.errorf("%w", wrongType(v, "a number or a string"))
}

func absolute(c call) (starlark.Value, error) {
	if len(c.args) == 1 {
		if d, ok := c.args[0].(decimal); ok {
			return c.made(decimal{new(big.Int).Abs(d.digits), d.places})
		}
	}
	return c.universal()
}

func round(c call) (starlark.Value, error) {
	var x number
	places := math.MinInt
	if err := c.unpack("number", &x, "ndigits??", &places); err != nil {
		return nil, err
	}
	if places == math.MinInt {
		places, x.isInt = 0, true
	}
	rounded := x.rescale(max(min(places, x.places), -maxDigits))
	rounded = rounded.rescale(max(rounded.places, 0))
	if x.isInt {
		return c.made(rounded.truncate())
	}
	return c.made(rounded)
}

func power(c call) (starlark.Value, error) {
	var base, exponent number
	if err := c.unpack("base", &base, "exp", &exponent); err != nil {
		return nil, err
	}
	if !exponent.isInt {
		return inexactly(starlarkmath.Module.Members["pow"])(c)
	}
	times := new(big.Int).Abs(exponent.digits)
	if times.BitLen() > 16 || int(times.Int64())*max(base.digits.BitLen()-1, base.places) > 4*maxDigits {
		return nil, errLongNumber
	}
	result := decimal{new(big.Int).Exp(base.digits, times, nil), base.places * int(times.Int64())}
	switch {
	case exponent.digits.Sign() < 0:
		return c.binary(syntax.SLASH, starlark.MakeInt(1), result)
	case base.isInt:
		return c.made(result.truncate())
	}
	return c.made(result.rescale(min(result.places, maxPlaces)))
}

func divmod(c call) (starlark.Value, error) {
	var x, y starlark.Value
	if err := c.unpack("x", &x, "y", &y); err != nil {
		return nil, err
	}
	quotient, err := c.binary(syntax.SLASHSLASH, x, y)
	if err != nil {
		return nil, err
	}
	rest, err := c.binary(syntax.PERCENT, x, y)
	return starlark.Tuple{quotient, rest}, err
}
