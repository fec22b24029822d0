package probe_test

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

const setUp = "ip link set dev ib1 up"

func portDown(t *testing.T, how fakenode.Port) *rig {
	r := newRig(t, fakenode.GB300(name), step.IBLinkUp)
	r.change(port(1, how))
	return r
}

func TestIBLinkUpFirstCall(t *testing.T) {
	down := func(also func(*fake)) func(*fake) {
		return func(n *fake) { port(1, fakenode.PortDownUntilSetUp)(n); also(n) }
	}
	eachRow(t, step.IBLinkUp, []row{
		{"nothing is down", nil, pass, "nothing was done"},
		{"a spare port", sparePort, pass, "nothing was done"},
		{"a port that the baseline needs", port(1, fakenode.PortUnused), again, "set ib1 up"},
		{"ip fails", down(answers(setUp, reply{Stderr: "RTNETLINK answers: No such device", Exit: 2})), fail, "No such device"},
		{"no ip", down(missing("ip")), impossible, "ip is not installed"},
		{"unreachable", off, unreachable, ""},
	})
	eachRow(t, step.IBLinkUp, []row{{"no baseline, a spare port", sparePort, pass, "nothing was done"}}, noBaseline)
}

func TestIBLinkUpMendsAnInterface(t *testing.T) {
	r := portDown(t, fakenode.PortDownUntilSetUp)
	r.expect(again, "set ib1 up")
	r.expectProgress(step.Done)
	r.expect(pass, "ib1 came up")
	r.expectChanges(setUp)
}

func TestIBLinkUpFailsIfTheLinkStaysDown(t *testing.T) {
	r := portDown(t, fakenode.PortDownUntilReboot)
	r.expect(again, "set ib1 up")
	r.expect(again, "waiting for ib1")
	r.expectProgress(step.Done)
	r.req.Now = r.req.Now.Add(10 * time.Second)
	r.expect(fail, "ib1 stayed down")
	r.expectChanges(setUp)
}

func TestIBLinkUpTellsHowFarItGot(t *testing.T) {
	r := portDown(t, fakenode.PortDownUntilSetUp)
	r.change(noSudo)
	r.expect(impossible, "`sudo "+setUp+"`")
	r.expectProgress(step.NotYet)
	r.change(func(n *fake) { n.NoSudo, n.CutAt = false, setUp })
	r.expect(unreachable, "")
	r.expectProgress(step.Maybe)
	r.expect(pass, "")
	r.expectChanges(setUp)
}
