package keyfield

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	smallWhole = 0x80           // plus the number of bytes in a binary value
	largeWhole = smallWhole + 9 // a count of digits and the digits follow
	fractional = 0xff           // above every mark; the fraction follows

	wordDigits = 19 // so many digits always fit in 64 bits
)

// appendDecimal appends the rank of a selection under n, and returns what
// follows its number. First is the key's byte where the selection starts.
//
// The rank is the whole part and then either the fraction or, if that is zero,
// a mark. The mark is how Hadoop tells equal integers apart: it is the byte
// after the digits, or the first byte if there is none, so 07 < 7 < 7kg. Hadoop
// also finds 7.0 equal to all three, which no order can. Here 7.0 ties with 7
// alone, and a negative zero with 0 alone.
func appendDecimal(dst, text []byte, first byte) (ranked, rest []byte) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	for len(text) > 0 && text[0] == '0' {
		text = text[1:]
	}
	value, length := scanDigits(text)
	whole, rest := text[:length], text[length:]

	mark := first
	if len(rest) > 0 {
		mark = rest[0]
	}
	var fraction []byte
	if len(rest) > 0 && mark == '.' {
		_, n := scanDigits(rest[1:])
		fraction, rest = bytes.TrimRight(rest[1:1+n], "0"), rest[1+n:]
	}
	switch {
	case len(whole)+len(fraction) == 0 && (negative || mark == '.'):
		negative, mark = false, '0'
	case mark == '.' && negative:
		mark = '-'
	case mark == '.' && len(whole) > 0:
		mark = whole[0]
	}

	start := len(dst)
	if len(whole) <= wordDigits {
		size := (bits.Len64(value) + 7) / 8
		dst = binary.BigEndian.AppendUint64(append(dst, smallWhole+byte(size)), value<<(64-8*size))[:start+1+size]
	} else {
		dst = append(binary.BigEndian.AppendUint32(append(dst, largeWhole), uint32(len(whole))), whole...)
	}
	if len(fraction) == 0 {
		dst = append(dst, markRank(mark))
	} else {
		dst = appendFraction(append(dst, fractional), fraction)
	}
	if negative {
		invert(dst[start:])
	}
	return dst, rest
}

// scanDigits returns the value, modulo 2^64, and length of the leading digits.
func scanDigits(text []byte) (value uint64, length int) {
	const ones = 0x0101010101010101
	for ; len(text)-length >= 8; length += 8 {
		digits := binary.LittleEndian.Uint64(text[length:]) ^ '0'*ones
		if (digits|(digits+6*ones))&(0xf0*ones) != 0 {
			break
		}
		// Neighbours merge, eight digits to four pairs to two fours.
		pairs := (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
		fours := (pairs*100 + pairs>>16) & 0x0000ffff0000ffff
		value = value*1e8 + uint64(uint32(fours))*1e4 + fours>>32
	}
	for ; length < len(text) && text[length]-'0' <= 9; length++ {
		value = value*10 + uint64(text[length]-'0')
	}
	return value, length
}

// markRank orders marks as signed bytes. A point is never a mark, so those
// above it move down, which frees the top value for fractional.
func markRank(mark byte) byte {
	if int8(mark) > '.' {
		mark--
	}
	return mark ^ 0x80
}

// appendFraction packs two digits a byte. The low bit says that more follow.
func appendFraction(dst, digits []byte) []byte {
	for ; len(digits) > 2; digits = digits[2:] {
		dst = append(dst, ((digits[0]-'0')*10+digits[1]-'0')<<1|1)
	}
	last := (digits[0] - '0') * 10
	if len(digits) == 2 {
		last += digits[1] - '0'
	}
	return append(dst, last<<1)
}
