package jsonvalue

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// AppendFloat appends the shortest number that reads back as the same float of
// bitSize bits. It has a point or an exponent, so no reader takes it for an
// integer. What JSON has no number for is "NaN", "Infinity" or "-Infinity".
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size >= 1e16 || size < 1e-4 && size != 0: // where Python, too, turns to an exponent
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	}
	if dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize); f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}

// MaxDecimalDigits bounds a decimal's scale, and MaxDecimalBytes its length,
// since the time to print one grows faster than its size. Databases end at 76 digits.
const (
	MaxDecimalDigits = 1000
	MaxDecimalBytes  = 416
)

// ErrLongDecimal is for readers to refuse a decimal past those limits.
var ErrLongDecimal = errors.New("a decimal has more than 1,000 digits")

// AppendDecimal appends unscaled / 10^scale with all of its scale's digits.
func AppendDecimal(dst []byte, unscaled int64, scale int) []byte {
	var digits [20]byte
	return appendScaled(dst, strconv.AppendInt(digits[:0], unscaled, 10), scale)
}

// AppendBigDecimal is AppendDecimal for a big-endian integer in two's complement.
func AppendBigDecimal(dst, unscaled []byte, scale int) []byte {
	negative := len(unscaled) > 0 && unscaled[0] >= 0x80
	if len(unscaled) > 16 {
		n := new(big.Int).SetBytes(unscaled)
		if negative {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		return appendScaled(dst, n.Append(nil, 10), scale)
	}
	var high, low uint64
	if negative {
		high, low = math.MaxUint64, math.MaxUint64
	}
	for _, b := range unscaled {
		high, low = high<<8|low>>56, low<<8|uint64(b)
	}
	digits := make([]byte, 0, 40)
	if negative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high, digits = -high-borrow, append(digits, '-')
	}
	if high != 0 {
		high, low = bits.Div64(high, low, 1e19)
		return appendScaled(dst, appendPadded(strconv.AppendUint(digits, high, 10), low, 19), scale)
	}
	return appendScaled(dst, strconv.AppendUint(digits, low, 10), scale)
}

func appendScaled(dst, integer []byte, scale int) []byte {
	if scale == 0 {
		return append(dst, integer...)
	}
	digits, negative := bytes.CutPrefix(integer, []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	if whole := len(digits) - scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// appendPadded appends the last digits of n, at most 20.
func appendPadded(dst []byte, n uint64, digits int) []byte {
	dst = append(dst, "00000000000000000000"[:digits]...)
	for i := len(dst) - 1; i >= len(dst)-digits; i-- {
		dst[i], n = byte('0'+n%10), n/10
	}
	return dst
}
