package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/rules"
	"github.com/nodemend/nodemend/test/fakenode"
)

// fault is something that breaks, with the alert that it raises and the check that must find it.
type fault struct {
	cause func(*fakenode.Node)
	alert string
	// labels gets the node while it is healthy.
	labels func(fakenode.Node) map[string]string
	check  string
}

func (f fault) alarm(s *site) { s.alarm(f.alert, f.labels(s.make(1)(suspect))) }

func firstRail(n fakenode.Node) map[string]string {
	return map[string]string{"device": n.Rail(0).Name, "port": "1"}
}

func noLabels(fakenode.Node) map[string]string { return nil }

func cause(word string) func(fakenode.Node) map[string]string {
	return func(fakenode.Node) map[string]string { return map[string]string{"cause": word} }
}

func breaks(f fakenode.Fault) func(*fakenode.Node) {
	return func(n *fakenode.Node) { n.Break(f, fakenode.ForGood) }
}

// The lost GPU and the dead rail leave no trace, so only a baseline can show them.
var (
	lostGPU  = fault{func(n *fakenode.Node) { n.GPUs = n.GPUs[1:] }, "NodeUnhealthy", cause("gpu_missing"), "gpu-count"}
	deadRail = fault{func(n *fakenode.Node) { n.Ports[0] = fakenode.PortUnused }, "IBPortDown", firstRail, "ib-links"}
	faults   = map[string]fault{
		"a lost GPU":               lostGPU,
		"a dead rail":              deadRail,
		"a slow port":              {breaks(fakenode.SlowPort), "IBPortDown", firstRail, "ib-rate"},
		"a GPU's narrow link":      {breaks(fakenode.NarrowGPU), "PCIeLinkNarrow", noLabels, "pcie-width"},
		"an adapter's narrow link": {breaks(fakenode.NarrowAdapter), "PCIeLinkNarrow", noLabels, "pcie-width"},
	}
)

func TestEachKindOfNodeWithTheProfileAsInitWroteIt(t *testing.T) {
	onAzure, elsewhere := policyOf(t, "cyclecloud", ""), policyOf(t, "bare-metal", "")
	for kind, healthy := range fakenode.Kinds() {
		policy := map[bool]*rules.Policy{true: onAzure, false: elsewhere}[strings.HasPrefix(kind, "Azure")]
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for name, f := range faults {
				t.Run("a false alarm of "+name, func(t *testing.T) {
					s := newSite(t, policy, 4, all(healthy))
					f.alarm(s)
					s.wantUnharmed()
					s.wantInService()
				})
				// The fault is there before any node has been read.
				t.Run(name, func(t *testing.T) {
					s := newSite(t, policy, 4, all(healthy))
					f.cause(s.node(suspect))
					f.alarm(s)
					s.wantKeptOut()
					s.wantTold(f.check + " fail")
				})
			}
		})
	}
}

// unnamed is an alert that names no device, after which only the baseline can show a dead rail.
var unnamed = fault{alert: "IBPortDown", labels: noLabels}

func TestAnAlertJustAfterTheInstallReadsAFewPeersOfTenThousand(t *testing.T) {
	s := newSite(t, policyOf(t, "bare-metal", ""), 10_000, all(fakenode.DGX))
	deadRail.cause(s.node(suspect))
	s.send(unnamed.alert, bus.Firing, nil)
	s.wait(3 * time.Second)
	s.wantTold("ib-links fail")
	s.wantTold("checks.yaml has no baseline for the node, so one is learned from")
	if s.reads > 32 {
		t.Errorf("%d other nodes were read first", s.reads)
	}
}

func TestAFleetWithEveryKindAtOnce(t *testing.T) {
	policy := policyOf(t, "bare-metal", "")
	kinds := []maker{fakenode.DGX, fakenode.RoCE, fakenode.B200, fakenode.A3, fakenode.L40S, fakenode.MIG}
	for first := range kinds {
		s := newSite(t, policy, 3*len(kinds), func(number int) maker {
			return func(name string) fakenode.Node {
				n := kinds[(first+number-1)%len(kinds)](name)
				n.Product = "" // so only what is in them tells the machines apart
				return n
			}
		})
		s.wait(time.Minute)
		lostGPU.alarm(s)
		unnamed.alarm(s)
		s.wantUnharmed()
		s.wantInService()
	}
}

func TestALoneNodeIsJudgedByItsPastAlsoAfterARestart(t *testing.T) {
	s := newSite(t, policyOf(t, "bare-metal", ""), 1, all(fakenode.DGX))
	s.wait(time.Minute)
	deadRail.cause(s.node(suspect))
	s.wait(25 * time.Hour) // the survey reads it again
	s.restart()
	unnamed.alarm(s)
	s.wantKeptOut()
	s.wantTold("learned from the node's own past")
	s.wantTold("ib-links fail")
}

func TestOfTwoNodesThatDifferTheLesserIsLeftToAPerson(t *testing.T) {
	s := newSite(t, policyOf(t, "bare-metal", ""), 2, all(fakenode.DGX))
	deadRail.cause(s.node(suspect))
	s.wait(time.Minute)
	unnamed.alarm(s)
	s.wantKeptOut()
	s.wantUnharmed()
	s.wantTold("ib-links unknown the node has mlx5_0 down, which may be a fault")
}

func TestANodeThatIsReadWhileItBootsIsReadAgain(t *testing.T) {
	s := newSite(t, policyOf(t, "bare-metal", ""), 1, all(fakenode.DGX))
	n := s.node(suspect)
	n.Uptime, n.Ports[0] = time.Minute, fakenode.PortUnused
	s.wait(time.Minute)
	n.Uptime, n.Ports[0] = time.Hour, fakenode.PortUp
	s.wait(5 * time.Minute)
	deadRail.cause(n)
	unnamed.alarm(s)
	s.wantTold("ib-links fail")
}

func TestAStoreFromBeforeBaselinesHasItsNodesReadAgain(t *testing.T) {
	s := newSite(t, policyOf(t, "bare-metal", ""), 2, all(fakenode.DGX))
	s.wait(time.Minute)
	for name, data := range s.machines {
		before, _, _ := strings.Cut(string(data), `,"baseline":`)
		s.machines[name] = []byte(before + "}")
	}
	s.restart()
	s.wait(time.Minute)
	if report := s.core.Baselines().Report(s.policy.Checks(), []string{"gpu-1", "gpu-2"}); len(report.Kinds) != 1 || len(report.Unread) > 0 {
		t.Errorf("it knows %+v", report)
	}
}

func TestAWrittenBaselineThatThePeersMissHarmsNoNode(t *testing.T) {
	policy := policyOf(t, "bare-metal", dgxSKU)
	for _, f := range []fault{lostGPU, deadRail} {
		s := newSite(t, policy, 4, all(fakenode.L40S))
		f.alarm(s)
		s.wantUnharmed()
		s.wantTold("unknown SKU H100 does not fit the node or its 3 healthy peers")
	}

	s := newSite(t, policy, 4, all(fakenode.RoCE))
	s.wait(time.Minute)
	for _, name := range []string{"gpu-1", "gpu-2", "gpu-3", "gpu-4"} {
		deadRail.cause(s.node(name))
	}
	s.wait(25 * time.Hour)
	unnamed.alarm(s)
	s.wantTold("ib-links fail")
}
