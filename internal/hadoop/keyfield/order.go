package keyfield

import (
	"fmt"
	"slices"
	"strings"
)

// MaxField is the highest field that -group and -order may name.
const MaxField = 100_000

// An Order lists whole fields to compare, each with its flags. It is the short form of a list of -k options.
type Order []Spec

// ParseOrder reads a text such as "2nr,3".
func ParseOrder(text string) (Order, error) {
	var order Order
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		digits := strings.TrimRight(item, flagLetters)
		var field int
		if !parseCount(digits, &field) || field < 1 || field > MaxField {
			return nil, fmt.Errorf("%q is no field; write numbers from 1, each with any of the flags n, g and r, as in 2nr,3", item)
		}
		if slices.ContainsFunc(order, func(s Spec) bool { return s.StartField == field }) {
			return nil, fmt.Errorf("field %d is named twice; what sort calls -k%[1]d,%[1]dnr is just %[1]dnr here", field)
		}
		flags, _ := cutFlags(item[len(digits):])
		order = append(order, Spec{StartField: field, StartChar: 1, EndField: field, Flags: flags})
	}
	return order, nil
}

// Options returns the -k options that keep together the keys whose first group fields are the same, and order
// them. A field of the order that lies within the group is the same throughout one, so it orders the groups.
func (o Order) Options(group int) string {
	var between, within []string
	for _, s := range o {
		option := fmt.Sprintf("-k%d,%d", s.StartField, s.EndField)
		for i, letter := range flagLetters {
			if s.Flags&(1<<i) != 0 {
				option += string(letter)
			}
		}
		if s.StartField <= group {
			between = append(between, option)
		} else {
			within = append(within, option)
		}
	}
	if group > 0 {
		between = append(between, fmt.Sprintf("-k1,%d", group))
	}
	return strings.Join(append(between, within...), " ")
}
