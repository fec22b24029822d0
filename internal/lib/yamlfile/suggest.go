package yamlfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

// Suggest ends a message about an unknown word with the nearest known one, or with them all.
func Suggest(word string, known []string) string {
	switch best := Meant(word, known); {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) == 0:
		return ""
	}
	return "; choose from " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

// Meant returns the known word that Suggest would offer, or "".
func Meant(word string, known []string) string { return Nearest(word, known, len(word)/3+1) }

// SuggestKey is Suggest among a map's keys.
func SuggestKey[V any](word string, known map[string]V) string {
	return Suggest(word, slices.Collect(maps.Keys(known)))
}

// Nearest returns the known word that is the fewest edits away, or "" if none is within so many.
// A change of case is no edit, and a swap of two neighbours is one.
func Nearest(word string, known []string, edits int) string {
	best := ""
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if d := edlib.OSADamerauLevenshteinDistance(strings.ToLower(word), strings.ToLower(candidate)); d <= edits {
			best, edits = candidate, d-1
		}
	}
	return best
}
