package parquet

import (
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/skitter/skitter/internal/feed/column"
	"github.com/skitter/skitter/internal/feed/format"
)

// The digits of a decimal in 8 bytes, and in the 16 that readers go up to.
const (
	shortDigits = 18
	longDigits  = 38
)

func leafFor(t column.Type) leaf {
	switch digits := t.Whole + t.Scale; {
	case t.Kind == column.Bool:
		return leaf{node: parquet.Leaf(parquet.BooleanType), convert: func(v []byte) parquet.Value { return parquet.BooleanValue(v[0] == 't') }}
	case t.Kind == column.Int:
		return leaf{node: parquet.Int(64), convert: shortDecimal(0)}
	case t.Kind == column.Decimal && digits <= shortDigits:
		return leaf{node: parquet.Decimal(t.Scale, shortDigits, parquet.Int64Type), convert: shortDecimal(t.Scale)}
	case t.Kind == column.Decimal && digits <= longDigits:
		return leaf{node: parquet.Decimal(t.Scale, longDigits, parquet.FixedLenByteArrayType(16)), convert: longDecimal(t.Scale)}
	case t.Kind == column.Decimal && !t.Precise:
		return leaf{node: parquet.Leaf(parquet.DoubleType), convert: double}
	case t.Kind == column.Date:
		return leaf{node: parquet.Date(), convert: days}
	case t.Kind == column.Instant:
		return leaf{node: parquet.Timestamp(parquet.Microsecond), convert: microseconds}
	case t.Kind == column.JSON:
		return leaf{node: parquet.JSON(), convert: parquet.ByteArrayValue}
	}
	return leaf{node: parquet.String(), convert: func(v []byte) parquet.Value { return parquet.ByteArrayValue(format.Text(v)) }}
}

// The survey has shown that none of these conversions can fail.

func shortDecimal(scale int) func([]byte) parquet.Value {
	return func(v []byte) parquet.Value {
		n, _ := strconv.ParseInt(column.ParseNumber(string(v)).Unscaled(scale), 10, 64)
		return parquet.Int64Value(n)
	}
}

func longDecimal(scale int) func([]byte) parquet.Value {
	modulus := new(big.Int).Lsh(big.NewInt(1), 128) // for two's complement
	return func(v []byte) parquet.Value {
		n, _ := new(big.Int).SetString(column.ParseNumber(string(v)).Unscaled(scale), 10)
		return parquet.FixedLenByteArrayValue(n.Mod(n, modulus).FillBytes(make([]byte, 16)))
	}
}

func double(v []byte) parquet.Value {
	f, _ := strconv.ParseFloat(string(v), 64)
	return parquet.DoubleValue(f)
}

func days(v []byte) parquet.Value {
	t, _ := column.ParseTime(format.Text(v))
	return parquet.Int32Value(int32(t.Unix() / (24 * 60 * 60)))
}

func microseconds(v []byte) parquet.Value {
	t, _ := column.ParseTime(format.Text(v))
	return parquet.Int64Value(t.UnixMicro())
}
