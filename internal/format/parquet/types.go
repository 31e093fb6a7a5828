package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"gostream/internal/format/jsonvalue"
)

// A renderer appends a value as JSON, given its bytes in the PLAIN encoding.
type renderer func(dst, value []byte) []byte

func storedWidth(f *field) (int, error) {
	switch f.Type.V {
	case format.Boolean, format.ByteArray:
		return 0, nil
	case format.Int32, format.Float:
		return 4, nil
	case format.Int64, format.Double:
		return 8, nil
	case format.Int96:
		return 12, nil
	case format.FixedLenByteArray:
		if f.TypeLength.V > 0 {
			return int(f.TypeLength.V), nil
		}
	}
	return 0, damaged("its type is unknown or has no length")
}

// logicalType returns what a leaf's values mean, in today's terms even if the writer used the older ones.
func logicalType(f *field) format.LogicalTypeValue {
	if f.LogicalType.Value != nil || !f.ConvertedType.Valid {
		return f.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch f.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(format.StringType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: f.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis, IsAdjustedToUTC: true}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros, IsAdjustedToUTC: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return nil
}

// renderer goes by the stored type alone if the logical one is unknown or does not fit it, as the format asks.
func (c *column) renderer() (renderer, error) {
	logical := logicalType(c.field)
	if d, ok := logical.(*format.DecimalType); ok && (d.Scale < 0 || d.Scale > jsonvalue.MaxDecimalDigits) {
		return nil, fmt.Errorf("a decimal's scale is %d, and must be from 0 to %d", d.Scale, jsonvalue.MaxDecimalDigits)
	}
	switch c.physical {
	case format.Int32, format.Int64:
		return integerRenderer(logical), nil
	case format.Int96:
		return appendInt96, nil
	case format.Float:
		return appendFloat, nil
	case format.Double:
		return appendDouble, nil
	}
	return c.bytesRenderer(logical), nil
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func integerRenderer(logical format.LogicalTypeValue) renderer {
	switch t := logical.(type) {
	case *format.IntType:
		if !t.IsSigned {
			return func(dst, v []byte) []byte {
				return strconv.AppendUint(dst, uint64(signed(v))&(math.MaxUint64>>(64-8*len(v))), 10)
			}
		}
	case *format.DecimalType:
		return func(dst, v []byte) []byte { return jsonvalue.AppendDecimal(dst, signed(v), int(t.Scale)) }
	case *format.DateType:
		return func(dst, v []byte) []byte { return jsonvalue.AppendDate(dst, int32(signed(v))) }
	case *format.TimeType:
		if t.Unit.Value != nil {
			unit := t.Unit.Value.Duration()
			return func(dst, v []byte) []byte { return jsonvalue.AppendTime(dst, signed(v), unit) }
		}
	case *format.TimestampType:
		if t.Unit.Value != nil {
			unit := t.Unit.Value.Duration()
			return func(dst, v []byte) []byte {
				return jsonvalue.AppendTimestamp(dst, jsonvalue.Instant(signed(v), unit), t.IsAdjustedToUTC)
			}
		}
	}
	return func(dst, v []byte) []byte { return strconv.AppendInt(dst, signed(v), 10) }
}

func (c *column) bytesRenderer(logical format.LogicalTypeValue) renderer {
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return jsonvalue.AppendString
	case *format.DecimalType:
		return func(dst, v []byte) []byte {
			if len(v) > jsonvalue.MaxDecimalBytes {
				c.fail(jsonvalue.ErrLongDecimal)
				return dst
			}
			return jsonvalue.AppendBigDecimal(dst, v, int(t.Scale))
		}
	case *format.UUIDType:
		if c.width == jsonvalue.UUIDBytes {
			return jsonvalue.AppendUUID
		}
	case *format.Float16Type:
		if c.width == 2 {
			return appendHalf
		}
	}
	if t := c.field.ConvertedType; t.Valid && t.V == deprecated.Interval && c.width == jsonvalue.IntervalBytes {
		return jsonvalue.AppendInterval
	}
	return jsonvalue.AppendBinary
}

func appendFloat(dst, v []byte) []byte {
	return jsonvalue.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(v))), 32)
}

func appendDouble(dst, v []byte) []byte {
	return jsonvalue.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(v)), 64)
}

// appendHalf appends a float of 16 bits exactly: a sign, 5 bits of exponent and 10 of fraction.
func appendHalf(dst, v []byte) []byte {
	half := binary.LittleEndian.Uint16(v)
	exponent, fraction := int(half>>10&31), float64(half&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	if half>>15 == 1 {
		f = -f
	}
	return jsonvalue.AppendFloat(dst, f, 64)
}

// appendInt96 appends the timestamp of Hive, Impala and Spark: nanoseconds, and
// a Julian day. Spark's sums overflow for the latest years, and the same sums in
// microseconds undo that.
func appendInt96(dst, v []byte) []byte {
	const julian1970, microsPerDay = 2_440_588, 86_400_000_000
	nanos, day := signed(v[:8]), signed(v[8:])
	t := time.UnixMicro((day-julian1970)*microsPerDay + nanos/1000).Add(time.Duration(nanos % 1000))
	return jsonvalue.AppendTimestamp(dst, t, true)
}
