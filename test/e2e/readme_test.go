//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestTheREADMEsLabMendsANodeAndServesTheFiveTasks(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	want(t, "the error", err, nil)
	block := regexp.MustCompile("(?s)```sh\n(examples/lab/up .*?)```").FindSubmatch(readme)
	if block == nil {
		t.Fatal("the README has no commands for the lab")
	}
	// t.TempDir is too long for the path of a socket, and too private for munge.
	dir := "/tmp/readme" + fmt.Sprint(os.Getpid())
	t.Cleanup(func() {
		_ = exec.Command(filepath.Join(dir, "down")).Run() // the last line has done so, unless one failed
		os.RemoveAll(dir)
	})
	tasks, err := os.ReadFile("testdata/lab-tasks.sh")
	want(t, "the error", err, nil)
	script := strings.Replace(string(block[1]), "kill %%", string(tasks)+"kill %%", 1)
	// Only a person can press Ctrl-C.
	script = strings.NewReplacer("/tmp/lab", dir,
		"nodemend incidents --watch", "until nodemend incidents --state closed | grep ccw-gpu-1; do sleep 0.2; done").Replace(script)

	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-ec", "trap 'kill $(jobs -p) 2>/dev/null || :' EXIT\n"+script)
	shell.Dir, shell.WaitDelay = "../..", 5*time.Second
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGTERM) }
	shell.Env = append(os.Environ(), "PATH="+filepath.Dir(site.Binary(t, "nodemend"))+":"+os.Getenv("PATH"),
		"NODEMEND_LAB_LISTEN="+site.FreeAddress(t), fmt.Sprint("SLURM_LAB_PORT=", lab.ClaimPorts(t, 7)))
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantText(t, string(out), "gpu-state FAILED", "reboot done", "gpu-state passed", "undrain done",
		"later, on ccw-gpu-[1,3-4]", "Failed         xids: ", "ccw-gpu-2 has not passed its checks", "allow it in sudoers",
		"(driver-upgrade) is finished: 1 of 1 node", "3 of 4 nodes passed", "ccw-gpu-3 (fail): load-loop: gemm", "the policy was edited")
	reboots, _ := os.ReadFile(filepath.Join(dir, "slurm/log/reboots"))
	want(t, "the reboots", string(reboots), "ccw-gpu-1\nccw-gpu-1\n")
	t.Log(string(out))
}
