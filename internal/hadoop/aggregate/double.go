package aggregate

import (
	"math"
	"math/big"

	"gostream/internal/hadoop/java"
)

// exactBits spans every bit of any sum of up to 2^64 doubles.
const exactBits = 1074 + 1024 + 64 + 1

// A doubleSum adds without rounding, and rounds once at the end. The exact sum
// is high + low + wide. Two doubles hold it for ordinary data; only values of
// very different sizes need the slower wide.
type doubleSum struct {
	high, low float64
	wide      big.Float
	nonFinite float64 // the sum of the infinities and NaNs, or 0
}

func (d *doubleSum) reset() {
	d.high, d.low, d.nonFinite = 0, 0, 0
	d.wide.SetPrec(exactBits).SetInt64(0)
}

func (d *doubleSum) add(value []byte, count uint64) error {
	x, err := java.ParseDouble(value)
	switch product := float64(x * float64(count)); {
	case math.IsInf(x, 0) || math.IsNaN(x):
		d.nonFinite += x
	case count == 1:
		d.addFinite(x)
	case count <= 1<<53 && !math.IsInf(product, 0):
		d.addFinite(product)
		d.addFinite(math.FMA(x, float64(count), -product))
	default:
		d.addWide(x, count)
	}
	return err
}

func (d *doubleSum) addFinite(x float64) {
	high, carry := twoSum(d.high, x)
	low, lost := twoSum(d.low, carry)
	if lost != 0 { // or NaN, after an overflow
		d.widen()
		high, low = x, 0
	}
	d.high, d.low = high, low
}

// twoSum returns the rounded sum and what the rounding lost (Knuth).
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

func (d *doubleSum) addWide(x float64, count uint64) {
	var term big.Float
	term.SetPrec(53+64).SetUint64(count).Mul(&term, big.NewFloat(x))
	d.wide.Add(&d.wide, &term)
}

// widen moves the whole sum into wide.
func (d *doubleSum) widen() {
	d.addWide(d.high, 1)
	d.addWide(d.low, 1)
	d.high, d.low = 0, 0
}

func (d *doubleSum) appendResult(dst []byte) ([]byte, error) {
	sum := d.high + d.low
	if d.nonFinite != 0 {
		sum = d.nonFinite
	} else if d.wide.Sign() != 0 {
		d.widen()
		sum, _ = d.wide.Float64()
	}
	return java.AppendDouble(dst, sum), nil
}

func (d *doubleSum) summarize(out *output) {
	emit := func(x float64, count uint64) { out.emit(java.AppendDouble(out.value, x), count) }
	if d.nonFinite != 0 {
		emit(d.nonFinite, 1)
		return
	}
	emit(d.high, 1)
	if d.low != 0 {
		emit(d.low, 1)
	}
	for d.wide.Sign() != 0 {
		x, _ := d.wide.Float64()
		count := uint64(1)
		if math.IsInf(x, 0) {
			x = math.Copysign(math.MaxFloat64, x)
			count, _ = new(big.Float).Quo(&d.wide, big.NewFloat(x)).Uint64()
		}
		emit(x, count)
		d.addWide(-x, count)
	}
}
