package probe_test

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
)

func TestABondWithOneDeadMember(t *testing.T) {
	type member struct{ state, ups string }
	up, wentDown, neverUp := member{"up", "1"}, member{"down", "1"}, member{"down", "0"}
	for title, c := range map[string]struct {
		second []member // of each bond, whose first member is up
		want   outcome
		words  string
	}{
		"whole bonds":               {[]member{up, up}, pass, "2 RoCE ports up"},
		"a member went down":        {[]member{wentDown}, fail, "eth0b of mlx5_bond_0 is down"},
		"dead since the boot":       {[]member{up, neverUp}, fail, "eth1b of mlx5_bond_1 is down"},
		"one cable each, by design": {[]member{neverUp, neverUp}, pass, "2 RoCE ports up"},
	} {
		t.Run(title, func(t *testing.T) {
			var bonds []adapter
			for i := range c.second {
				bonds = append(bonds, adapter{Name: fmt.Sprint("mlx5_bond_", i), Layer: "Ethernet", Netdev: fmt.Sprintf("eth%da", i)})
			}
			r := portRig(t, step.IBLinks, portCase{adapters: bonds, sku: counted(len(bonds))})
			r.change(func(n *fake) {
				for i, second := range c.second {
					for side, m := range map[string]member{"a": up, "b": second} {
						dir := fmt.Sprintf("/sys/class/infiniband/mlx5_bond_%[1]d/device/net/eth%[1]da/master/lower_eth%[1]d%s/", i, side)
						n.Files[dir+"operstate"], n.Files[dir+"carrier_up_count"] = m.state+"\n", m.ups+"\n"
					}
				}
			})
			r.expectSeeing(c.want, c.words)
		})
	}
}
