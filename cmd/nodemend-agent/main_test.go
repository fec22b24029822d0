package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/test/fakenode"
)

func TestItLinksNeitherThePolicyEngineNorAServer(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "nats-io/nats.go") {
		t.Fatalf("go list gave %q, %v", out, err)
	}
	for _, heavy := range []string{"open-policy-agent", "nats-server", "expr-lang", "azure-sdk"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("the agent links %s", heavy)
		}
	}
}

func TestCheck(t *testing.T) {
	const counts = "boot_settle: 0s\nbaseline: {gpus: 4, ib_ports: 4}"
	loseGPU := func(n *fakenode.Node) { n.GPUs = n.GPUs[:3] }
	logXid := func(n *fakenode.Node) { n.LogXid(13, "Graphics Exception") }
	for name, c := range map[string]struct {
		config, cached, args string
		edit                 func(*fakenode.Node)
		status               int
		output               string
	}{
		"healthy": {config: counts, args: "ib-links gpu-count", output: "" +
			"pass  gpu-count  nvidia-smi lists 4 GPUs, as expected, and none is lost\n" +
			"pass  ib-links   4 InfiniBand ports up, as expected\ngpu-1: pass\n"},
		"a failure outweighs an unknown": {config: counts, edit: loseGPU, status: exitFail, output: "lists 3 of 4 GPUs"},
		"json":                           {config: counts, args: "--json gpu-count", edit: loseGPU, status: exitFail, output: `{"node":"gpu-1","verdict":"fail","checks":[{"name":"gpu-count"`},
		"no baseline":                    {config: "boot_settle: 0s", args: "gpu-count --drain", status: exitUnknown, output: "no baseline"},
		"cached baselines":               {cached: `{"version":1,"checks":{"SKUs":[{"Default":true,"GPUs":4}]}}`, args: "gpu-count", output: "gpu-1: pass"},
		"own counts go first":            {config: counts, cached: `{"version":1,"checks":{"SKUs":[{"Default":true,"GPUs":8}]}}`, args: "gpu-count", output: "gpu-1: pass"},
		"still booting":                  {config: "boot_settle: 9999d\nbaseline: {gpus: 4}", args: "gpu-count", edit: loseGPU, status: exitUnknown, output: "still starting"},
		"an Xid with no list":            {args: "xids", edit: logXid, status: exitUnknown, output: "set baseline.harmless_xids"},
		"a harmless Xid":                 {config: "baseline: {harmless_xids: [13]}", args: "xids", edit: logXid, output: "gpu-1: pass"},
		"too slow": {config: counts, args: "gpu-count --timeout 100ms", edit: func(n *fakenode.Node) { n.Connection = fakenode.Silent },
			status: exitUnknown, output: "did not end in time"},
		"a fix":       {args: "ib-link-up", status: exitUnknown, output: "is not a check that only reads"},
		"a wrong key": {config: "azur: true", status: exitUnknown, output: `agent.yaml:4: unknown key "azur"`},
		"no password": {config: "nats: {url: nats://127.0.0.1:1}", status: exitUnknown, output: "agent.yaml:4: nats.url needs a nats.credential_file"},
	} {
		t.Run(name, func(t *testing.T) {
			node, dir := fakenode.GB300("gpu-1"), t.TempDir()
			if c.edit != nil {
				c.edit(&node)
			}
			nodes := fakenode.New(t, fakenode.Options{}, node)
			command, _ := json.Marshal(nodes.SSH())
			config := fmt.Sprintf("node: gpu-1\nstate_dir: .\nhost_command: %s\n%s\n", command, c.config)
			for file, content := range map[string]string{"agent.yaml": config, "baselines.json": c.cached} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var out strings.Builder
			args := append([]string{"check", "--config", filepath.Join(dir, "agent.yaml")}, strings.Fields(c.args)...)
			if status := execute(t.Context(), args, &out, &out); status != c.status || !strings.Contains(out.String(), c.output) || strings.Contains(out.String(), "drained") {
				t.Errorf("got exit %d and\n%swant exit %d and %q", status, &out, c.status, c.output)
			}
			if changes := nodes.Node("gpu-1").Changes; len(changes) > 0 {
				t.Errorf("the node got %q", changes)
			}
		})
	}
}
