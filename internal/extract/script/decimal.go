package script

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A decimal is a number with a point, which is what float is in a script. It is exact,
// and keeps its trailing zeros: 0.30 - 0.10 is 0.20. Starlark's own Float is left only
// for infinity and NaN.
type decimal struct {
	digits *big.Int // never changed
	places int      // how many of them follow the point
}

const (
	// quotientDigits is the precision of a division that does not end, as in Python's decimal.
	quotientDigits = 28
	// maxPlaces is enough for any float64. A product is rounded to it.
	maxPlaces = 400
)

func parseDecimal(text string) (decimal, error) {
	if len(text) > maxDigits {
		return decimal{}, errLongNumber
	}
	mantissa, power, hasPower := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	exponent, err := strconv.Atoi(power)
	switch {
	case !ok || hasPower && err != nil || strings.ContainsAny(fraction, "+-"):
		return decimal{}, fmt.Errorf("%.40q is not a number", text)
	case exponent < -maxDigits || exponent > maxDigits:
		return decimal{}, errLongNumber
	}
	d := decimal{digits, len(fraction) - exponent}
	return d.rescale(min(max(d.places, 0), maxPlaces)), nil
}

// isExact reports whether v is an int or a decimal.
func isExact(v starlark.Value) bool {
	switch v.(type) {
	case starlark.Int, decimal:
		return true
	}
	return false
}

// asDecimal takes a value that [isExact].
func asDecimal(v starlark.Value) decimal {
	if i, ok := v.(starlark.Int); ok {
		return decimal{digits: i.BigInt()}
	}
	d, _ := v.(decimal)
	return d
}

// toFloat and fromFloat convert for Starlark's own functions. Other values pass through.
func toFloat(v starlark.Value) starlark.Value {
	if d, ok := v.(decimal); ok {
		f, _ := strconv.ParseFloat(d.String(), 64) // infinite if it is too large
		return starlark.Float(f)
	}
	return v
}

func fromFloat(v starlark.Value) starlark.Value {
	if f, ok := v.(starlark.Float); ok && !math.IsInf(float64(f), 0) && !math.IsNaN(float64(f)) {
		d, _ := parseDecimal(strconv.FormatFloat(float64(f), 'e', -1, 64))
		return d.rescale(max(d.places, 1))
	}
	return v
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// rescale returns d with this many places. It rounds a half to even, as Python does.
func (d decimal) rescale(places int) decimal {
	switch {
	case places > d.places:
		return decimal{new(big.Int).Mul(d.digits, powerOfTen(places-d.places)), places}
	case places < d.places:
		return decimal{roundedQuotient(d.digits, powerOfTen(d.places-places)), places}
	}
	return d
}

func roundedQuotient(x, y *big.Int) *big.Int {
	quotient, rest := new(big.Int).QuoRem(x, y, new(big.Int))
	if half := rest.Lsh(rest, 1).CmpAbs(y); half > 0 || half == 0 && quotient.Bit(0) == 1 {
		quotient.Add(quotient, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	return quotient
}

// trim drops trailing zeros, down to this many places.
func (d decimal) trim(places int) decimal {
	text := d.digits.String()
	zeros := len(text) - len(strings.TrimRight(text, "0"))
	if d.digits.Sign() == 0 {
		zeros = d.places
	}
	return d.rescale(max(d.places-zeros, min(places, d.places)))
}

// aligned returns the digits of both with the same number of places.
func aligned(a, b decimal) (x, y *big.Int, places int) {
	places = max(a.places, b.places)
	return a.rescale(places).digits, b.rescale(places).digits, places
}

func (d decimal) compare(other decimal) int {
	x, y, _ := aligned(d, other)
	return x.Cmp(y)
}

func (d decimal) floor() starlark.Int {
	return starlark.MakeBigInt(new(big.Int).Div(d.digits, powerOfTen(d.places)))
}

func (d decimal) truncate() starlark.Int {
	return starlark.MakeBigInt(new(big.Int).Quo(d.digits, powerOfTen(d.places)))
}

func (d decimal) negated() decimal { return decimal{new(big.Int).Neg(d.digits), d.places} }

func (d decimal) binary(op syntax.Token, other decimal) (starlark.Value, error) {
	x, y, places := aligned(d, other)
	switch {
	case op == syntax.PLUS:
		return decimal{new(big.Int).Add(x, y), places}, nil
	case op == syntax.MINUS:
		return decimal{new(big.Int).Sub(x, y), places}, nil
	case op == syntax.STAR:
		product := decimal{new(big.Int).Mul(d.digits, other.digits), d.places + other.places}
		return product.rescale(min(product.places, maxPlaces)).trim(places), nil
	case op != syntax.SLASH && op != syntax.SLASHSLASH && op != syntax.PERCENT:
		return nil, fmt.Errorf("%s needs whole numbers", op)
	case y.Sign() == 0:
		return nil, errors.New("division by zero")
	case op == syntax.SLASHSLASH:
		return starlark.MakeBigInt(x).Div(starlark.MakeBigInt(y)), nil
	case op == syntax.PERCENT:
		return decimal{starlark.MakeBigInt(x).Mod(starlark.MakeBigInt(y)).BigInt(), places}, nil
	}
	magnitude := (x.BitLen() - y.BitLen()) * 3 / 10
	precision := min(max(quotientDigits-magnitude, places), maxPlaces)
	quotient := decimal{roundedQuotient(new(big.Int).Mul(x, powerOfTen(precision)), y), precision}
	return quotient.trim(max(d.places-other.places, 0)), nil
}

// String returns d as a JSON number.
func (d decimal) String() string {
	text, negative := strings.CutPrefix(d.digits.String(), "-")
	if d.places > 0 {
		text = strings.Repeat("0", max(d.places+1-len(text), 0)) + text
		text = text[:len(text)-d.places] + "." + text[len(text)-d.places:]
	}
	if negative {
		return "-" + text
	}
	return text
}

func (d decimal) Type() string { return "decimal" }

func (d decimal) Freeze() {}

func (d decimal) Truth() starlark.Bool { return d.digits.Sign() != 0 }

func (d decimal) Hash() (uint32, error) { return starlark.String(d.trim(0).String()).Hash() }

func (d decimal) Cmp(other starlark.Value, _ int) (int, error) {
	return d.compare(asDecimal(other)), nil
}

func (d decimal) Unary(op syntax.Token) (starlark.Value, error) {
	switch op {
	case syntax.MINUS:
		return d.negated(), nil
	case syntax.PLUS:
		return d, nil
	}
	return nil, fmt.Errorf("%s needs a whole number", op)
}
