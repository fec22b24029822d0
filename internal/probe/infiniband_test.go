package probe_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

const firstPort = "/sys/class/infiniband/mlx5_ib0/ports/1/"

func TestIBRate(t *testing.T) {
	const listed = "CA 'mlx5_0'\n\tPort 1:\n\t\tState: Active\n\t\tRate: 400\n\t\tLink layer: InfiniBand\n"
	noRate := file(firstPort+"rate", "")
	eachRow(t, step.IBRate, []row{
		{"slow", broken(fakenode.SlowPort), fail, "mlx5_ib0 port 1 runs at 100 Gb/s"},
		{"faster", file(firstPort+"rate", "800 Gb/sec (4X XDR)"), pass, ""},
		{"down", port(1, fakenode.PortDownForGood), fail, "mlx5_ib1 port 1 is down"},
		{"a spare", sparePort, pass, ""},
		{"no rate", noRate, unknown, "neither"},
		{"ibstat has it", both(noRate, prints("ibstat", strings.Repeat(listed, 4))), pass, ""},
		{"ibstat is cut short", both(noRate, prints("ibstat", listed+listed[:40])), unknown, "neither"},
	})
	eachRow(t, step.IBRate, []row{{"no baseline", nil, pass, "siblings"}}, noBaseline)
}

func TestIBPkeys(t *testing.T) {
	eachRow(t, step.IBPkeys, []row{
		{"missing", broken(fakenode.MissingPkey), fail, "mlx5_ib0 port 1 has no partition key"},
		{"unfamiliar", file(firstPort+"pkeys/0", "0x80"), unknown, "unfamiliar"},
		{"a spare", sparePort, pass, ""},
	})
	eachRow(t, step.IBPkeys, []row{{"booting", broken(fakenode.MissingPkey), again, ""}}, justRebooted)
}

func watchFor(length string) func(*step.Request) {
	return func(req *step.Request) { req.With = map[string]string{"for": length} }
}

func TestIBFlappingLooksBack(t *testing.T) {
	drops := func(line string, times int) func(*fake) {
		return func(n *fake) { n.KernelLog = slices.Repeat([]string{line}, times) }
	}
	// The node has been up for a day, and the window is its last 3 hours.
	inDmesg := func(uptime string) func(*fake) {
		return both(missing("journalctl"), prints("dmesg", strings.Repeat("["+uptime+"] mlx5_core 0101:00:00.0 ib2: Link down\n", 3)))
	}
	upFor := func(d time.Duration) func(*fake) { return func(n *fake) { n.Uptime = d } }
	eachRow(t, step.IBFlapping, []row{
		{"healthy", nil, pass, ""},
		{"flapping", broken(fakenode.Flapping), fail, "ib0 lost its link 6 times"},
		{"too few drops", drops("mlx5_core 0101:00:00.0 ib0: Link down", 2), pass, ""},
		{"Ethernet", drops("mlx5_core 0101:00:00.0 eth1: Link down", 9), pass, ""},
		{"a process's name", drops("Killed process 7 mlx5_core x ib0: Link down", 9), pass, ""},
		{"in dmesg", inDmesg("86000.0"), fail, "ib2"},
		{"before the window", inDmesg("70000.0"), pass, ""},
		{"training after the boot", both(inDmesg("100.0"), upFor(time.Hour)), pass, ""},
		{"still training", both(broken(fakenode.Flapping), upFor(time.Minute)), pass, ""},
		{"an unfamiliar log", both(missing("journalctl"), prints("dmesg", "fine\n")), unknown, ""},
		{"unreachable", off, unreachable, ""},
	}, watchFor("0s"))
	eachRow(t, step.IBFlapping, []row{{"no duration", nil, impossible, "soon"}}, watchFor("soon"))
	eachRow(t, step.IBFlapping, []row{
		{"flapping fails at once", broken(fakenode.Flapping), fail, ""},
		{"training puts the watch off", upFor(time.Minute), again, "training"},
		{"a full counter", file(firstPort+"counters/link_downed", "255"), again, "watching"},
	})
}

func TestTheJournalIsNotAskedAboutTheTimeOfTraining(t *testing.T) {
	n := fakenode.GB300(name)
	n.Uptime = 4 * time.Minute
	r := newRig(t, n, step.IBFlapping)
	if evidence := evidenceOf(r.expect(again, "watching")); !strings.Contains(evidence, "--since=-60s") {
		t.Error(evidence)
	}
}

func TestIBFlappingWatches(t *testing.T) {
	begin := func(t *testing.T) *rig {
		n := fakenode.GB300(name)
		n.Drops = 40
		r := newRig(t, n, step.IBFlapping)
		watchFor("5h")(&r.req)
		r.expect(again, "watching")
		return r
	}
	drop := func(times int) func(*fake) { return func(n *fake) { n.Drops += times } }
	t.Run("the third drop fails, across a reset of the counter", func(t *testing.T) {
		r := begin(t)
		for _, times := range []int{2, -42} {
			r.change(drop(times))
			r.expect(again, "")
		}
		r.change(drop(1))
		r.expect(fail, "mlx5_ib0 port 1 lost its link 3 times")
	})
	t.Run("drops that lie far apart pass", func(t *testing.T) {
		r := begin(t)
		r.change(drop(2))
		r.expect(again, "")
		r.req.Now = r.req.Now.Add(5 * time.Hour)
		r.change(drop(2))
		r.expect(pass, "no port flapped")
	})
	t.Run("a reboot begins it anew", func(t *testing.T) {
		r := begin(t)
		r.change(func(n *fake) { n.Boots++ })
		r.req.Now = r.req.Now.Add(5 * time.Hour)
		r.expect(unknown, "rebooted")
		r.expect(again, "watching")
	})
	t.Run("a port that drops unlogged", func(t *testing.T) {
		r := begin(t)
		r.change(broken(fakenode.FlappingUnlogged))
		r.expect(again, "")
		r.expect(again, "")
		r.expect(fail, "")
	})
}

func TestAPassSaysWhenItMissedTheAlertsAdapter(t *testing.T) {
	for device, blind := range map[string]bool{"": false, "mlx5_ib1": false, "bond0": true} {
		r := newRig(t, fakenode.GB300(name), step.IBLinks)
		r.req.Subject.Device = device
		if result := r.expect(pass, ""); (result.Blind != "") != blind {
			t.Errorf("for the device %q, Blind is %q", device, result.Blind)
		}
	}
}
