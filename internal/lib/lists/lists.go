// Package lists has the operations on slices that the standard library lacks.
package lists

import "slices"

// Find returns the first item that matches, or nil.
func Find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// Last returns the last n items, or all if there are fewer.
func Last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// Without returns a new slice without the item, so that a loop over the old one can go on.
func Without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(other T) bool { return other == item })
}
