package prometheus

import (
	"regexp"
	"slices"
)

// This reads only as much of PromQL as the shipped rules use: metrics, parentheses and the set operators.
var (
	namesNoMetric = regexp.MustCompile(`"[^"]*"|\{[^}]*\}|\[[^\]]*\]|\b(by|without|on|ignoring|group_left|group_right) *\([^)]*\)|\b(bool|offset)\b`)
	function      = regexp.MustCompile(`\b(\w+)\(|\b(sum|min|max|avg|count|count_values|group|topk|bottomk) +\(`)
	token         = regexp.MustCompile(`[()]|\b[A-Za-z_][\w:]*`)
)

// missingMetrics gives the fewest metrics that expr lacks to have a result. lacksOf says that of one metric.
func missingMetrics(expr string, lacksOf func(metric string) []string) []string {
	expr = namesNoMetric.ReplaceAllString(expr, " ")
	expr = function.ReplaceAllStringFunc(expr, func(call string) string {
		if call == "absent(" || call == "absent_over_time(" {
			return "(unless "
		}
		return "("
	})
	tokens := token.FindAllString(expr, -1)
	return missingInGroup(&tokens, lacksOf)
}

// missingInGroup takes tokens up to the closing parenthesis. One side of an "or" is enough, and what
// follows "unless" is not needed.
func missingInGroup(tokens *[]string, lacksOf func(string) []string) []string {
	sides := [][]string{nil}
	needed := true
	for len(*tokens) > 0 {
		word := (*tokens)[0]
		*tokens = (*tokens)[1:]
		if word == ")" {
			break
		}
		var lacks []string
		switch word {
		case "or":
			sides = append(sides, nil)
			needed = true
		case "and", "unless":
			needed = word == "and"
		case "(":
			lacks = missingInGroup(tokens, lacksOf)
		default:
			lacks = lacksOf(word)
		}
		side := &sides[len(sides)-1]
		for _, metric := range lacks {
			if needed && !slices.Contains(*side, metric) {
				*side = append(*side, metric)
			}
		}
	}
	return slices.MinFunc(sides, func(a, b []string) int { return len(a) - len(b) })
}
