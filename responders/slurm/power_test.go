package slurm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/cluster"
)

const (
	programs    = "SuspendProgram = /opt/down\nResumeProgram = /opt/up\n"
	globallyOn  = programs + "SuspendTime = 300 sec\n"
	globallyOff = programs + "SuspendTime = INFINITE\n"
)

func suspendTimes(train, debug string) []reply {
	const row = "PartitionName=%s Nodes=a1 SuspendTimeout=GLOBAL SuspendTime=%s\n"
	return []reply{{stdout: fmt.Sprintf(row+row, "train", train, "debug", debug)}}
}

func TestWhichNodesPowerSavingWouldShutDown(t *testing.T) {
	global := suspendTimes("GLOBAL", "GLOBAL")
	for name, c := range map[string]struct {
		settings   string
		partitions []reply
		want       bool
	}{
		"no programs":          {"SuspendTime = 300 sec\nSuspendProgram = (null)\n", nil, false},
		"on":                   {globallyOn + "SuspendExcNodes = (null)\n", global, true},
		"off":                  {globallyOff, global, false},
		"on in one partition":  {globallyOff, suspendTimes("GLOBAL", "60"), true},
		"off in one partition": {globallyOn, suspendTimes("60", "INFINITE"), false},
		"the node is listed":   {globallyOn + "SuspendExcNodes = a[1-4]\n", global, false},
		"others are listed":    {globallyOn + "SuspendExcNodes = a[10-14]\nSuspendExcParts = deb\n", global, true},
		"a count of nodes":     {globallyOn + "SuspendExcNodes = a[1-4]:2\n", global, true},
		"its partition":        {globallyOn + "SuspendExcParts = login,debug\n", global, false},
		"drained nodes":        {globallyOn + "SuspendExcStates = down,drain\n", nil, false},
		"down nodes":           {globallyOn + "SuspendExcStates = DOWN\n", global, true},
		"partitions unread":    {globallyOn, []reply{{exit: 1}}, true},
	} {
		replies := slices.Concat(firstReading, pollOf(c.settings, c.partitions...))
		fake := newFakeSlurm(t, replies...)
		got, err := New(Settings{}).Poll(t.Context())
		if err != nil || got.Nodes[0].Suspendable != c.want || len(fake.calls()) != len(replies) {
			t.Errorf("%s: got %+v, %v after %q", name, got, err, fake.calls())
		}
	}
}

func TestExempt(t *testing.T) {
	for _, c := range []struct {
		release, listed string
		exempt          bool
		command, advice string
	}{
		{"23.02.0", "(null)", true, "scontrol update SuspendExcNodes+=a1", ""},
		{"24.11.5", "a[1-2]", true, "", ""},
		{"24.11.5", "a[1-2]", false, "scontrol update SuspendExcNodes-=a1", ""},
		{"24.11.5", "", false, "", ""},
		{"24.11.5", "a[1-4]:2", true, "", "SuspendExcStates=DRAIN,DOWN"},
		{"22.05.8", "(null)", true, "", "SuspendExcParts"},
		{"22.05.8", "a[1-4]:2", true, "", "SuspendExcParts"},
		{"22.05.8", "(null)", false, "", ""},
	} {
		fake := newFakeSlurm(t, reply{stdout: config(1) + "SLURM_VERSION = " + c.release + "\nSuspendExcNodes = " + c.listed + "\n"}, reply{})
		command, err := New(Settings{}).Exempt(t.Context(), "a1", c.exempt)
		if command != c.command || strings.Join(fake.calls()[1:], "") != c.command || (err != nil) != (c.advice != "") ||
			!strings.Contains(fmt.Sprint(err), c.advice) || errors.Is(err, cluster.ErrAway) {
			t.Errorf("%+v: got %q, %v after %q", c, command, err, fake.calls())
		}
	}
}

func TestExemptTakesOneNode(t *testing.T) {
	fake := newFakeSlurm(t)
	taken := func(name string) bool { return errorOf(New(Settings{}).Exempt(t.Context(), name, true)) == nil }
	if slices.ContainsFunc([]string{"", "ALL", "a[1-9]", "a1:1"}, taken) || len(fake.calls()) > 0 {
		t.Errorf("ran %q", fake.calls())
	}
}
