package probe

import (
	"context"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
)

// lustreHost has one Lustre mount, whose two data targets are in other states at each look.
type lustreHost struct{ looks [][2]string }

func (h *lustreHost) ReadFiles(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"/proc/self/mountinfo": "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n50 21 0:50 / /data rw - lustre 192.0.2.10@tcp:/data rw\n"}, nil
}

func (h *lustreHost) Run(context.Context, Command) (Output, error) {
	states := h.looks[0]
	h.looks = h.looks[1:]
	return Output{Stdout: "0 statfs 4096 9 9 9 9\n0 took 1\n" +
		"lustre /proc/fs/lustre/osc/data-OST0000-osc-ff01/ost_server_uuid:data-OST0000_UUID\t" + states[0] + "\n" +
		"lustre /proc/fs/lustre/osc/data-OST0001-osc-ff01/ost_server_uuid:data-OST0001_UUID\t" + states[1] + "\nend\n"}, nil
}

func TestOneLookAtAConnectingTargetIsNoFault(t *testing.T) {
	req := step.Request{Step: step.Mounts, Node: "gpu-1", Checks: &step.Checks{Storage: step.Storage{Mounts: []step.Mount{{Path: "/data", Type: "lustre", Remount: step.RemountFstab}}}}}
	for second, want := range map[[2]string]step.Verdict{
		{"FULL", "IDLE"}:       step.Pass,
		{"CONNECTING", "IDLE"}: step.Fail,
		{"DISCONN", "IDLE"}:    step.Fail,
		{"FULL", "CONNECTING"}: step.Unknown,
	} {
		if got := Run(t.Context(), &lustreHost{[][2]string{{"CONNECTING", "IDLE"}, second}}, req, Options{}); got.Verdict != want {
			t.Errorf("then %v: got %s (%s); want %s", second, got.Verdict, got.Summary, want)
		}
	}
}
