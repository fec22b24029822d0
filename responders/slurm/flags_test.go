package slurm

import (
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// flagsOf spells a node's flags, so that a table can state them in a few words.
func flagsOf(n cluster.Node) string {
	var set []string
	for _, flag := range []struct {
		name string
		on   bool
	}{
		{"drain", n.Drain}, {"down", n.Down}, {"fail", n.Fail}, {"silent", n.NotResponding},
		{"busy", n.Busy}, {"rebooting", n.Rebooting}, {"off", n.Off}, {"maintenance", n.Maintenance},
	} {
		if flag.on {
			set = append(set, flag.name)
		}
	}
	return strings.Join(set, " ")
}
