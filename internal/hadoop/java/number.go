package java

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

// A NumberError is Java's NumberFormatException.
type NumberError struct{ Input string }

func (e *NumberError) Error() string {
	const longestShown = 200
	if len(e.Input) > longestShown {
		return "For input string: " + strconv.Quote(e.Input[:longestShown]) + "..."
	}
	return "For input string: " + strconv.Quote(e.Input)
}

// AppendDouble appends what Double.toString returns.
func AppendDouble(dst []byte, f float64) []byte { return appendReal(dst, f, 64) }

// AppendFloat appends what Float.toString returns.
func AppendFloat(dst []byte, f float32) []byte { return appendReal(dst, float64(f), 32) }

func appendReal(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || 1e-3 <= size && size < 1e7:
		if f == math.Trunc(f) {
			return strconv.AppendFloat(dst, f, 'f', 1, bits)
		}
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'E', -1, bits)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints the nearest two digits: the least double is 4.9E-324.
		text = strconv.AppendFloat(buf[:0], f, 'E', 1, bits)
	}
	e := bytes.IndexByte(text, 'E')
	dst = append(dst, text[:e+1]...)
	if text[e+1] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimPrefix(text[e+2:], []byte("0"))...)
}

// ParseDouble reads text as Double.parseDouble does.
func ParseDouble(text []byte) (float64, error) {
	number := text
	for len(number) > 0 && number[0] <= ' ' {
		number = number[1:]
	}
	for len(number) > 0 && number[len(number)-1] <= ' ' {
		number = number[:len(number)-1]
	}
	switch string(number) {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if n := len(number); n > 0 && number[n-1] > '9' && strings.IndexByte("fFdD", number[n-1]) >= 0 {
		number = number[:n-1]
	}
	// Go also reads "inf", "nan" and underscores.
	if n := len(number); n > 0 && number[n-1] <= '9' && bytes.IndexByte(number, '_') < 0 {
		if f, err := strconv.ParseFloat(string(number), 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return f, nil
		}
	}
	return 0, &NumberError{string(text)}
}
