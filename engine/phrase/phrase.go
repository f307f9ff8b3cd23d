// Package phrase has the small pieces of which messages are made: lists, counts, suggestions and safe text.
package phrase

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Plural returns a count with its noun, as in "1 cluster" and "2 clusters".
func Plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(count) + " " + noun + "s"
}

// Suggest returns `; did you mean "x"?` for the candidate nearest to a misspelt name, or "".
func Suggest(name string, candidates []string) string {
	return suggest(name, candidates, max(typoDistance, len(name)/3))
}

// SuggestTypo is Suggest among the user's own names, which often differ in only one word.
func SuggestTypo(name string, candidates []string) string {
	return suggest(name, candidates, min(typoDistance, len(name)/2))
}

// typoDistance is the edit distance of two swapped letters.
const typoDistance = 2

func suggest(name string, candidates []string, farthest int) string {
	const longestName = 253
	nearest, least := "", farthest+1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if len(name) > longestName || len(candidate) > longestName {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least && distance < len(name) && candidate != name {
			nearest, least = candidate, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}
