package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// record is a line of "scontrol show node -o". The tail goes where the reason does.
func record(name, state, tail string) string {
	return fmt.Sprintf("NodeName=%s CoresPerSocket=48  CPUAlloc=0 Gres=gpu:h100:8(S:0,1),nic:2 NodeAddr=10.0.0.7 NodeHostName=%[1]s OS=Linux 6.8.0 #1 SMP  "+
		"State=%s Weight=1 Partitions=train,debug  BootTime=1700000000 SlurmdStartTime=1700000060 "+
		"CfgTRES=cpu=96,gres/gpu=8 AllocTRES= CurrentWatts=0 AveWatts=0%s\n", name, state, tail)
}

func reservationRecord(name, nodes, flags, state string) string {
	return fmt.Sprintf("ReservationName=%s StartTime=1700000000 EndTime=1700003600 Nodes=%s NodeCnt=1 Flags=%s Users=root State=%s Watts=n/a\n",
		name, nodes, flags, state)
}

func config(bootTime int) string {
	return fmt.Sprintf("Configuration data as of 1700009999\nBOOT_TIME     = %d\nResumeRate    = 300 nodes/min\nResumeTimeout = 600 sec\n", bootTime)
}

const noReservations = "No reservations in the system\n"

// reply is one answer of a fake command.
type reply struct {
	stdout, stderr string
	exit           int
	hang           bool
}

// fakeScript logs its call and gives the next reply, whichever of Slurm's names it runs under.
const fakeScript = `#!/bin/sh
cd "${0%/*}" || exit 99
case $* in *"show reservation") [ -e reservations ] && exec cat reservations ;; esac
echo "${0##*/} $*" >>calls
env >env
n=$(($(wc -l <calls)))
[ -e "$n.hang" ] && exec tail -f /dev/null
cat "$n.out"
cat "$n.err" >&2
exit "$(cat "$n.exit")"
`

type fakeSlurm struct{ dir string }

// newFakeSlurm puts fake commands first on PATH.
func newFakeSlurm(t *testing.T, replies ...reply) fakeSlurm {
	t.Helper()
	files := map[string]string{"scontrol": fakeScript, "sinfo": fakeScript, "squeue": fakeScript}
	for i, r := range replies {
		n := fmt.Sprint(i + 1)
		files[n+".out"], files[n+".err"], files[n+".exit"] = r.stdout, r.stderr, fmt.Sprint(r.exit)
		if r.hang {
			files[n+".hang"] = ""
		}
	}
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return fakeSlurm{dir}
}

// reserve answers each read of the reservations out of turn, since Look makes it alongside another.
func (f fakeSlurm) reserve(t *testing.T, records string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, "reservations"), []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (f fakeSlurm) lines(file string) []string {
	data, _ := os.ReadFile(filepath.Join(f.dir, file))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (f fakeSlurm) calls() []string { return f.lines("calls") }

func parseNodes(out []byte) (nodeList, error) {
	parser := newNodeParser(0)
	parser.take(out)
	return parser.finish()
}
