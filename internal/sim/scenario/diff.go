package scenario

import "strings"

// maxDiffCells bounds the table of a comparison. Beyond it, no line in the middle is shown as shared.
const maxDiffCells = 1 << 20

// difference shows two lists as one, a line to an item: "-" is only wanted, and "+" only happened.
func difference(want, got []string) string {
	// shared[i][j] is the length of the longest subsequence that want[i:] and got[j:] have in common.
	shared := map[[2]int]int{}
	for i := len(want) - 1; i >= 0 && len(want)*len(got) <= maxDiffCells; i-- {
		for j := len(got) - 1; j >= 0; j-- {
			if want[i] == got[j] {
				shared[[2]int{i, j}] = shared[[2]int{i + 1, j + 1}] + 1
			} else {
				shared[[2]int{i, j}] = max(shared[[2]int{i + 1, j}], shared[[2]int{i, j + 1}])
			}
		}
	}
	var lines []string
	for i, j := 0, 0; i < len(want) || j < len(got); {
		switch {
		case i < len(want) && j < len(got) && want[i] == got[j]:
			lines = append(lines, "    "+want[i])
			i++
			j++
		case j == len(got) || (i < len(want) && shared[[2]int{i + 1, j}] >= shared[[2]int{i, j + 1}]):
			lines = append(lines, "  - "+want[i])
			i++
		default:
			lines = append(lines, "  + "+got[j])
			j++
		}
	}
	return strings.Join(lines, "\n")
}
