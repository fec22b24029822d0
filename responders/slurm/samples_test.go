//go:build samples

package slurm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

func samplePath(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("NODEMEND_SAMPLES")
	if dir == "" {
		t.Fatal("set NODEMEND_SAMPLES to the folder of captures")
	}
	return filepath.Join(dir, name)
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(samplePath(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// sampleNodes reads a capture, folding one that was made without -o as -o would have.
func sampleNodes(t *testing.T, name string) nodeList {
	t.Helper()
	list, err := parseNodes([]byte(strings.ReplaceAll(sample(t, name), "\n   ", " ")))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return list
}

func TestSamplesOfEachState(t *testing.T) {
	wantFlags := map[string]string{
		"idle": "", "mixed": "busy", "allocated": "busy", "draining": "drain busy", "drained": "drain",
		"resumed": "silent", "down-admin": "down", "down-not-responding": "down silent",
		"drained-not-responding": "drain down silent", "fail": "fail", "maint": "maintenance",
		"reboot-requested": "drain busy rebooting", "reboot-asap": "drain busy rebooting",
		"reboot-issued": "drain down rebooting", "reboot-done": "drain", "second-reboot": "drain",
		"reboot-timed-out": "down silent", "late-boot": "down", "unexpected-reboot": "down",
		"drained-unexpected-reboot": "drain down", "after-ctld-restart": "",
		"cloud-drained": "drain off", "cloud-resumed": "silent off",
		"reason-awkward": "drain", "multiline": "drain", "reason-newline": "drain", "list-with-unknown": "silent",
	}
	files, _ := filepath.Glob(samplePath(t, "slurm-22.05/node-*.txt"))
	if len(files) != len(wantFlags) {
		t.Errorf("there are %d captures and %d expectations", len(files), len(wantFlags))
	}
	nodes := map[string]cluster.Node{}
	for name, want := range wantFlags {
		nodes[name] = sampleNodes(t, "slurm-22.05/node-"+name+".txt").nodes[0]
		if got := flagsOf(nodes[name]); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	// sinfo's account of the same moments is an independent source for the reasons.
	for line := range strings.Lines(sample(t, "slurm-22.05/sinfo-states.txt")) {
		columns := strings.SplitN(strings.TrimSuffix(line, "\n"), "|", 7)
		node, by, reason := nodes[columns[0]], columns[5], columns[6]
		if reason == "none" {
			by, reason = "", ""
		}
		if node.Name != columns[1] || node.ReasonBy != by || node.Reason != reason {
			t.Errorf("got %+v, where sinfo says %s", node, line)
		}
	}
	for _, name := range []string{"resumed", "after-ctld-restart", "cloud-drained"} {
		if !nodes[name].BootTime.IsZero() {
			t.Errorf("%s has a boot time", name)
		}
	}
	if !nodes["late-boot"].BootTime.After(nodes["reboot-issued"].BootTime) {
		t.Error("the late boot is not after the boot before it")
	}
	if nodes["multiline"].Reason != nodes["reason-awkward"].Reason {
		t.Errorf("multiline: got %q", nodes["multiline"].Reason)
	}
}

func TestSamplesThatCouldFakeANode(t *testing.T) {
	if list := sampleNodes(t, "slurm-22.05/node-reason-newline.txt"); len(list.nodes) != 1 || list.nodes[0].Reason != "line one NodeName=ccw-gpu-4 State=DOWN" {
		t.Errorf("got %+v", list)
	}
	if list := sampleNodes(t, "slurm-22.05/node-list-with-unknown.txt"); len(list.nodes) != 2 || !slices.Equal(list.notFound, []string{"nosuch"}) {
		t.Errorf("got %+v", list)
	}
}

func TestSamplesOfOtherReleases(t *testing.T) {
	for _, release := range []string{"24.11", "26.05"} {
		count := map[string]int{}
		for _, node := range sampleNodes(t, "slurm-public/gpl/scontrol-show-nodes-o-"+release+".txt").nodes {
			count[flagsOf(node)+node.Reason]++
		}
		if len(count) != 2 || count["busy"] != 5 || count[""] != 15 {
			t.Errorf("%s: got %v", release, count)
		}
	}
	nodes := sampleNodes(t, "slurm-public/gpl/scontrol-show-nodes-o-25.11.txt").nodes
	for i, want := range []string{
		"drain busy maintenance/planned_maintenance", "busy maintenance/", "busy maintenance/", "drain maintenance/planned_maintenance", "/",
	} {
		if got := flagsOf(nodes[i]) + "/" + nodes[i].Reason; got != want {
			t.Errorf("25.11, %s: got %q, want %q", nodes[i].Name, got, want)
		}
	}
	if node := sampleNodes(t, "slurm-public/cli/scontrol-show-node-20.11.txt").nodes[0]; flagsOf(node) != "busy" || node.Reason != "" {
		t.Errorf("20.11: got %+v", node)
	}
}

func TestSampleJobs(t *testing.T) {
	// The capture has other columns than squeueFormat, and no user.
	var out []byte
	for line := range strings.Lines(sample(t, "slurm-22.05/squeue-epoch.txt")) {
		c := strings.Split(line, "|")
		out = append(out, strings.Join([]string{c[1], "root", c[2], c[3], c[6]}, "|")+"\n"...)
	}
	for node, want := range map[string]struct {
		jobs int
		free string
	}{"ccw-gpu-2": {3, "08:09:48"}, "ccw-gpu-3": {1, "00:00:00"}, "ccw-gpu-5": {1, "09:39:48"}} {
		jobs, err := parseJobs(out, setOf([]string{node}))
		if err != nil || len(jobs) != want.jobs {
			t.Fatalf("%s: got %+v, %v", node, jobs, err)
		}
		last := slices.MaxFunc(jobs, func(a, b cluster.Job) int { return a.End.Compare(b.End) })
		if got := last.End.Format(time.TimeOnly); got != want.free {
			t.Errorf("%s is free by %s, want %s", node, got, want.free)
		}
	}
}
