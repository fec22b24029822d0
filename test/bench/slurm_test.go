//go:build bench

package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

var drainLine = regexp.MustCompile(`(?m)^\[(\S+)\] update_node: node (\S+) state set to DRAINED`)

// drainLog gives every side the same end point: the time at which slurmctld logged the drain. So how
// soon the log is read does not matter, and nothing asks Slurm while it is being timed.
type drainLog struct {
	t    *testing.T
	file *os.File
}

func followDrains(t *testing.T, slurm *lab.Lab) drainLog {
	file, err := os.Open(filepath.Join(slurm.Dir, "log", "ctld.log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	if _, err := file.Seek(0, io.SeekEnd); err != nil {
		t.Fatal(err)
	}
	return drainLog{t, file}
}

// await returns the time by which so many more nodes were drained.
func (l drainLog) await(nodes int) time.Time {
	var unread []byte
	var stamp string
	drained := map[string]bool{}
	site.Eventually(l.t, fmt.Sprintf("%d nodes are drained", nodes), func() bool {
		more, err := io.ReadAll(l.file)
		if err != nil {
			l.t.Fatal(err)
		}
		unread = append(unread, more...)
		end := 0
		for _, at := range drainLine.FindAllSubmatchIndex(unread, -1) {
			stamp, drained[string(unread[at[4]:at[5]])], end = string(unread[at[2]:at[3]]), true, at[1]
		}
		unread = unread[end:]
		return len(drained) >= nodes
	})
	at, err := time.ParseInLocation("2006-01-02T15:04:05.000", stamp, time.Local)
	if err != nil {
		l.t.Fatal(err)
	}
	return at.Add(time.Millisecond / 2) // the log cuts off what is below a millisecond
}

// startSlurm has slurmctld ping only the nodes that were just resumed. A placeholder never registers, so each resume
// would otherwise ping them all, which a real cluster is spared. One slurmd answers, so the pings must not time out.
func startSlurm(t *testing.T, nodes int) *lab.Lab {
	return lab.Start(t, lab.Options{Live: 1, Total: nodes, Conf: []string{"SlurmdTimeout=0", "MessageTimeout=90"}})
}

func nodeRange(first, nodes int) string {
	return fmt.Sprintf("NodeName=ccw-gpu-[%d-%d]", first, first+nodes-1)
}

// undrain returns the first nodes to service, and waits until Slurm has pinged them and is at rest.
func undrain(t *testing.T, slurm *lab.Lab, nodes int) {
	slurm.Run("scontrol", "update", nodeRange(1, nodes), "State=UNDRAIN")
	site.Eventually(t, "every node is idle", func() bool { return slurm.Run("sinfo", "-h", "-o", "%T") == "idle" })
}
