//go:build bench

package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// clockTick is the unit of times in /proc, on every Linux that Go runs on.
const clockTick = 10 * time.Millisecond

// peakMemory is the most that a process has had resident since it started.
func peakMemory(t *testing.T, pid int) size {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib size
	_, err = fmt.Sscan(rest, &kib)
	must(t, err)
	return kib << 10
}

// cpuTime is the user and system time of a process, and of all the programs that it has run to their end.
func cpuTime(t *testing.T, pid int) time.Duration { return sumTicks(t, pid, 4) }

// ownCPUTime leaves those programs out.
func ownCPUTime(t *testing.T, pid int) time.Duration { return sumTicks(t, pid, 2) }

// sumTicks adds up the first few of utime, stime, cutime and cstime.
func sumTicks(t *testing.T, pid, fields int) (sum time.Duration) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(t, err)
	_, afterName, _ := strings.Cut(string(stat), ") ")
	for _, field := range strings.Fields(afterName)[11:][:fields] {
		ticks, err := strconv.Atoi(field)
		must(t, err)
		sum += time.Duration(ticks) * clockTick
	}
	return sum
}
