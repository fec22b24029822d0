//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// TestCommands times the commands that no other benchmark does, on two clusters with a twentieth of their nodes drained.
// In a command, NODES stands for the upper half of the cluster, DIR for the policy, and FILE for a new file.
func TestCommands(t *testing.T) {
	const rounds = 3
	commands := []string{
		"history ccw-gpu-1", "history export", "explain --job 1", "baseline", "bundle ccw-gpu-1 -o FILE", "backup FILE",
		"drain NODES --dry-run", "drain NODES --at 2h --for 1h --dry-run", "reboot NODES --dry-run", "accept NODES --dry-run", "campaigns",
		"pause NODES --reason bench", "unpause NODES", "audit", "token list", "policy show DIR", "doctor",
	}
	timeAll := func(nodes int) map[string][]time.Duration {
		n := newNodemend(t, startSlurm(t, nodes))
		n.EditPolicy("checks.yaml", "skip: []")
		n.Serve()
		n.openIncidents(nodes / 20)
		took := map[string][]time.Duration{}
		for range rounds {
			for _, command := range commands {
				words := strings.NewReplacer("NODES", fmt.Sprintf("ccw-gpu-[%d-%d]", nodes/2+1, nodes), "FILE", t.TempDir()+"/file", "DIR", n.Path("policies"))
				began := time.Now()
				out, err := n.Try(strings.Fields(words.Replace(command))...)
				took[command] = append(took[command], time.Since(began))
				if err != nil {
					t.Errorf("%s: %v\n%.400s", command, err, out)
				}
			}
		}
		n.Stop()
		return took
	}
	small, large := timeAll(smallCluster), timeAll(largeCluster)
	for _, command := range commands {
		within(reading, "10 times the nodes: `"+command+"`", "1,000", median(small[command]), median(large[command]), maxGrowth)
	}
}
