// Package lists treats short slices as sets that keep their order.
package lists

import "slices"

// AppendNew appends those of the items that the list does not hold yet.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
