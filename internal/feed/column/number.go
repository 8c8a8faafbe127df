package column

import (
	"strconv"
	"strings"
)

// A Number is a JSON number, exactly: 0.digits times ten to the power of point.
type Number struct {
	negative bool
	digits   string // with no zero at either end
	point    int
	written  int // places after the point as written, zeros at the end included
}

// maxExponent is past what any column holds, and keeps sums from overflowing.
const maxExponent = 1 << 20

// ParseNumber reads a valid JSON number.
func ParseNumber(text string) Number {
	var n Number
	text, n.negative = strings.CutPrefix(text, "-")
	exponent := 0
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		exponent, _ = strconv.Atoi(text[e+1:]) // out of range, it gives the nearest
		text, exponent = text[:e], min(max(exponent, -maxExponent), maxExponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	n.written = max(len(fraction)-exponent, 0)
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return Number{written: n.written}
	}
	n.digits, n.point = strings.TrimRight(digits, "0"), len(digits)-len(fraction)+exponent
	return n
}

// Whole returns the number of digits before the point.
func (n Number) Whole() int { return max(n.point, 0) }

// Scale returns the number of places after the point that the value needs.
func (n Number) Scale() int { return max(len(n.digits)-n.point, 0) }

// Precision returns the number of significant digits.
func (n Number) Precision() int { return len(n.digits) }

// Unscaled returns the number times ten to the power of scale, which must be
// at least n.Scale.
func (n Number) Unscaled(scale int) string {
	if n.digits == "" {
		return "0"
	}
	text := n.digits + strings.Repeat("0", n.point+scale-len(n.digits))
	if n.negative {
		return "-" + text
	}
	return text
}

// Int returns the number, if a signed integer of so many bits holds it.
func (n Number) Int(bits int) (int64, bool) {
	if n.Scale() > 0 || n.Whole() > 19 {
		return 0, false
	}
	i, err := strconv.ParseInt(n.Unscaled(0), 10, bits)
	return i, err == nil
}

// Float returns the number, if a float of so many bits prints as it again.
func (n Number) Float(bits int) (float64, bool) {
	f, err := strconv.ParseFloat("0."+n.digits+"e"+strconv.Itoa(n.point), bits)
	if err != nil {
		return 0, false
	}
	again := ParseNumber(strconv.FormatFloat(f, 'e', -1, bits))
	if n.negative {
		f = -f
	}
	return f, again.digits == n.digits && again.point == n.point
}

func (n Number) fitsDouble() bool {
	if len(n.digits) <= 15 && -300 < n.point && n.point < 300 {
		return true
	}
	_, exact := n.Float(64)
	return exact
}
