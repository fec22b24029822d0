package slurm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/internal/cluster"
)

// maxHostlistBytes stays well under Linux's 128 KiB for one argument.
const maxHostlistBytes = 32 << 10

// checkNames refuses what Slurm would read as no node or as several.
func checkNames(names ...string) error {
	if len(names) == 0 {
		return errors.New("no node is named")
	}
	for _, name := range names {
		if !cluster.ValidName(name) {
			return fmt.Errorf("%.80q is not the name of one node", name)
		}
	}
	return nil
}

// hostlists covers the names with hostlists that each fit into an argument.
func hostlists(names []string) []string {
	if list := cluster.Compress(names); len(list) <= maxHostlistBytes {
		return []string{list}
	}
	sorted := slices.Compact(slices.SortedFunc(slices.Values(names), cluster.CompareNames))
	half := len(sorted) / 2
	return append(hostlists(sorted[:half]), hostlists(sorted[half:])...)
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
