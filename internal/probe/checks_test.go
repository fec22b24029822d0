package probe_test

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

func TestEveryCheck(t *testing.T) {
	// The first command of each check.
	for check, command := range map[string]string{
		step.Health: "/usr/bin/health", step.IBLinks: "read", step.GPUCount: "nvidia-smi -L",
		step.NVLink: "nvidia-smi nvlink -s", step.FabricManager: "nvidia-smi -q -x", step.Xids: "dmesg",
		step.GPUState: "nvidia-smi -q -x", step.DCGMDiag: "dcgmi diag -r 1 -j", step.SXids: "dmesg",
		step.IBRate: "read", step.IBPkeys: "read", step.PCIeWidth: "read", step.HostMemory: "read",
	} {
		t.Run(check, func(t *testing.T) {
			eachRow(t, check, []row{
				{"healthy GB300", nil, pass, ""},
				{"healthy H100", h100(), pass, ""},
				{"unreachable", off, unreachable, "No route to host"},
				{"connection cut", func(n *fake) { n.CutAt = command }, unreachable, "Connection closed"},
				{"unfamiliar", prints(command, "\x1b[2Jall is well\u202e\n"), unknown, ""},
				{"a flood", answers(command, reply{Stdout: strings.Repeat("\x00\xff\n", 50_000), Exit: 3}), unknown, ""},
			})
			eachRow(t, check, []row{{"sshd is not up yet", off, again, "still starting"}}, justRebooted)
			if command != "read" {
				eachRow(t, check, []row{
					{"empty", prints(command, ""), unknown, "printed nothing"},
					{"exit 255 is not ssh's", answers(command, reply{Stderr: "oops", Exit: 255}), unknown, "exit 255: oops"},
					{"not installed", missing(strings.Fields(command)[0]), impossible, "add " + check + " to skip"},
				})
			}
		})
	}
}

func TestAFixCannotRunAsACheck(t *testing.T) {
	eachRow(t, step.IBLinkUp, []row{{"ib-link-up", port(0, fakenode.PortDownUntilSetUp), impossible, "cannot run as a check"}},
		func(req *step.Request) { req.Action = false })
	eachRow(t, "polish", []row{{"no such step", nil, impossible, "no probe"}})
}

func TestGPUCount(t *testing.T) {
	oneGone := func(n *fake) { n.GPUs = n.GPUs[:3] }
	eachRow(t, step.GPUCount, []row{
		{"one is gone", oneGone, fail, "3 of 4 GPUs"},
		{"all are gone", func(n *fake) { n.GPUs = nil }, fail, "no GPU was found"},
		{"lost but listed", lostGPU, fail, "GPU 00000003:00:00.0 is lost"},
		{"no handle", answers("nvidia-smi -L", reply{Stdout: "Unable to determine the device handle for gpu 0000:05:00.0: Unknown Error\n", Exit: 255}), fail, "0000:05:00.0"},
		{"hung", hung("nvidia-smi"), fail, "hangs"},
		{"no driver", answers("nvidia-smi -L", reply{Stdout: "NVIDIA-SMI has failed", Exit: 9}), unknown, "exit 9"},
		{"list cut short", prints("nvidia-smi -L", "GPU 0: X (UUID: GPU-0)\nGPU 1: X (UU"), unknown, "cut short"},
		{"XML cut short", func(n *fake) { prints("nvidia-smi -q -x", n.QueryXML()[:900])(n) }, unknown, "cut short"},
		{"more than the baseline", func(n *fake) { n.GPUs = append(n.GPUs, n.GPUs[0]) }, impossible, "correct its gpus"},
	})
	eachRow(t, step.GPUCount, []row{
		{"no baseline", nil, impossible, "with gpus and vm_sizes: [Standard_ND128isr_GB300_v6]"},
		{"no baseline, lost", lostGPU, fail, "is lost"},
	}, noBaseline)
	eachRow(t, step.GPUCount, []row{{"booting", oneGone, again, ""}, {"booting, lost", lostGPU, fail, ""}}, justRebooted)
}

func TestNVLink(t *testing.T) {
	const command, header, link = "nvidia-smi nvlink -s", "GPU 0: X (UUID: GPU-0)\n", "\t Link 0: 50 GB/s\n"
	whole := header + strings.Repeat(link, 18)
	inactive := func(n *fake) { n.GPUs[3].InactiveLinks = 1 }
	allInactive := prints(command, header+"NVML: Unable to retrieve NVLink information as all links are inactive\n")
	eachRow(t, step.NVLink, []row{
		{"inactive on the last GPU", inactive, fail, "GPU 3 has inactive NVLinks (17 active)"},
		{"all inactive", allInactive, fail, "0 active"},
		{"a link is not listed", prints(command, header+link+whole+whole+whole), fail, "GPU 0 has 1 active NVLink"},
		{"a GPU is not listed", prints(command, whole), fail, "1 of 4 GPUs"},
		{"cut at a line's end", prints(command, whole+whole+whole+header+link), unknown, "cut short"},
		{"cut in a line", prints(command, whole+header+"\t Link 0: 5"), unknown, "cut short"},
		{"wrong baseline", prints(command, strings.Repeat(header+link, 4)), impossible, "correct its nvlinks"},
		{"hung", hung("nvidia-smi"), fail, "hangs"},
	})
	eachRow(t, step.NVLink, []row{
		{"no baseline", nil, impossible, "with nvlinks"},
		{"no baseline, inactive", inactive, fail, "GPU 3"},
		{"no baseline, perhaps no bridge", allInactive, impossible, "without a bridge"},
	}, noBaseline)
	eachRow(t, step.NVLink, []row{{"training", inactive, again, "GPU 3"}}, justRebooted)
	eachRow(t, step.NVLink, []row{{"trained too long", inactive, fail, "GPU 3"}}, longRebooted)
	eachRow(t, step.NVLink, []row{{"a SKU with none", allInactive, pass, "has no NVLinks"}},
		func(req *step.Request) { req.Checks.SKUs[0].NVLinks = new(0) })
}

func TestFabricManager(t *testing.T) {
	const (
		log     = "/var/log/fabricmanager.log"
		started = "[INFO] Fabric Manager version 580.1 is running\n"
		fatal   = "[ERROR] detected NVSwitch fatal error 20034 on fid 0\n"
	)
	state := func(s string) func(*fake) { return func(n *fake) { n.GPUs[1].FabricState = s } }
	service := func(s string) func(*fake) { return h100(func(n *fake) { n.FabricManager = s }) }
	unhealthy := func(n *fake) { n.GPUs[1].FabricHealth = "Unhealthy" }
	eachRow(t, step.FabricManager, []row{
		{"unhealthy though completed", unhealthy, fail, "00000002:00:00.0 is Unhealthy"},
		{"in progress", state("In Progress"), fail, "In Progress"},
		{"a new word", state("Resting"), unknown, "unfamiliar"},
		{"in no rack", func(n *fake) { n.Rack = fakenode.H100(name).Rack }, fail, "no NVLink rack"},
		{"lost", lostGPU, fail, "is lost"},
		{"service not installed", service(""), impossible, "correct its fabric_manager"},
		{"service, GPU with no fabric state", h100(state("N/A")), pass, "is active"},
		{"fatal error", h100(file(log, started+fatal)), fail, "fatal error 20034"},
		{"fatal error before the start", h100(file(log, fatal+started)), pass, ""},
		{"fatal error of unknown age", h100(file(log, fatal)), unknown, "predates"},
		{"non-fatal error", h100(file(log, "detected NVSwitch non-fatal error 12028\n")), pass, ""},
	})
	eachRow(t, step.FabricManager, []row{
		{"no baseline", nil, impossible, "with fabric_manager"},
		{"no baseline, unhealthy", unhealthy, fail, "Unhealthy"},
	}, noBaseline)
	eachRow(t, step.FabricManager, []row{
		{"booting", state("In Progress"), again, ""},
		{"booting, service", service("activating"), again, "activating"},
	}, justRebooted)
}

func TestXids(t *testing.T) {
	const (
		xid      = "NVRM: Xid (PCI:0001:00:00): "
		recovery = xid + "154, GPU recovery action changed from "
	)
	eachRow(t, step.Xids, []row{
		{"fatal", logs(xid+"79, pid=1, name=a, GPU has fallen off the bus.", xid+"79, again"), fail, "shows: Xid 79 on GPU 0001:00:00"},
		{"no number", logs("NVRM: GPU 0000:29:00.0: GPU has fallen off the bus."), fail, "GPU 0000:29:00 has fallen"},
		{"an application's", logs(xid+"43, pid=1, name=a, Ch 8", xid+"13, Graphics Exception"), pass, "2 harmless Xids"},
		{"fatal link event", logs(xid + "149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 01 (0x0)"), fail, "Xid 149"},
		{"nonfatal link event", logs(xid + "145, RLW_SRC_TRACK Nonfatal XC1 i0 Link 00 (0x0)"), pass, "harmless"},
		{"a process named Nonfatal", logs(xid + "119, pid=1, name= Nonfatal XC0 i, Timeout"), fail, "Xid 119"},
		{"a process named like an Xid", logs("NVRM: Xid (PCI:[7]: segfault at 0"), pass, "no Xid"},
		{"reset needed", logs(recovery + "0x0 (None) to 0x1 (GPU Reset Required)"), fail, "Xid 154"},
		{"reset no longer needed", logs(recovery+"0x0 (None) to 0x1 (GPU Reset Required)", recovery+"0x1 (GPU Reset Required) to 0x0 (None)"), pass, ""},
		{"an Xid in a new form", logs(xid + "code=79"), unknown, "unfamiliar"},
		{"cut short", prints("dmesg", "[ 1.0] fine\n[ 2.0] NVRM: X"), unknown, "cut short"},
		{"hung", hung("dmesg"), unknown, "hangs"},
		{"no sudo", noSudo, impossible, "`sudo dmesg`: allow it in sudoers"},
	})
	eachRow(t, step.Xids, []row{{"booting", logs(xid + "119, Timeout"), fail, "Xid 119"}}, justRebooted)
}

func TestIBLinks(t *testing.T) {
	const dir = "/sys/class/infiniband/mlx5_ib1/"
	down, interfaceDown := port(1, fakenode.PortDownForGood), port(1, fakenode.PortDownUntilSetUp)
	eachRow(t, step.IBLinks, []row{
		{"port down", down, fail, "3 of 4 InfiniBand ports up: mlx5_ib1 port 1 (1: DOWN, 2: Polling, ib1 down) is down"},
		{"interface down", interfaceDown, fail, "ib1 down"},
		{"never came up", port(1, fakenode.PortUnused), fail, "mlx5_ib1"},
		{"port gone", func(n *fake) { n.Ports = n.Ports[:3] }, fail, "lacks 1 port"},
		{"a spare port", sparePort, pass, "4 InfiniBand ports up"},
		{"another port is no stand-in", func(n *fake) { n.Ports = append(n.Ports, fakenode.PortUp); down(n) }, fail, "mlx5_ib1"},
		{"empty state", file(dir+"ports/1/state", ""), unknown, "unfamiliar"},
		{"an option for a name", file(dir+"device/net/-force/operstate", "down"), unknown, "unfamiliar"},
		{"sysfs hangs", hung("sh"), unknown, "hangs"},
	})
	eachRow(t, step.IBLinks, []row{
		{"no baseline", nil, impossible, "with ib_ports"},
		{"no baseline, went down", down, fail, "mlx5_ib1"},
		{"no baseline, cabled but not active", file(dir+"ports/1/state", "2: INIT"), fail, "2: INIT"},
		{"no baseline, a spare port", sparePort, impossible, "may just be unused"},
	}, noBaseline)
	eachRow(t, step.IBLinks, []row{{"training", down, again, "mlx5_ib1"}}, justRebooted)
	eachRow(t, step.IBLinks, []row{{"trained too long", down, fail, "mlx5_ib1"}}, longRebooted)
}
