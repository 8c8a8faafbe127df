package xpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/skitter/skitter/selector/internal/query"
)

const spaces = " \t\r\n"

// String converts v as XPath's string() does.
func String(v query.Value) string {
	switch {
	case v.Type == query.String:
		return v.Text
	case v.Type == query.Boolean:
		return strconv.FormatBool(v.Number != 0)
	case v.Number == 0: // -0 too
		return "0"
	case math.IsInf(v.Number, 1):
		return "Infinity"
	case math.IsInf(v.Number, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(v.Number, 'f', -1, 64)
}

func toNumber(v query.Value) float64 {
	if v.Type == query.String {
		return parseNumber(v.Text)
	}
	return v.Number
}

func toBoolean(v query.Value) bool {
	if v.Type == query.String {
		return v.Text != ""
	}
	return v.Number != 0 && !math.IsNaN(v.Number)
}

// parseNumber accepts a minus, digits and one point: no plus, exponent or word.
func parseNumber(s string) float64 {
	s = strings.Trim(s, spaces)
	scan := query.Scanner{Src: s}
	scan.Take("-")
	digits := len(scan.Digits())
	scan.Take(".")
	digits += len(scan.Digits())
	if digits == 0 || scan.Rest() != "" {
		return math.NaN()
	}
	n, _ := strconv.ParseFloat(s, 64) // out of range is an infinity
	return n
}

// round sends halves up, and keeps the sign of what becomes zero.
func round(n float64) float64 {
	floor := math.Floor(n)
	if n-floor >= 0.5 {
		floor++
	}
	return math.Copysign(floor, n)
}
