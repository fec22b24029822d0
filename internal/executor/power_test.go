package executor

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/slurm"
)

func TestLetSleepPassesWhereTheBackendExemptsNoNode(t *testing.T) {
	rest, err := slurm.NewREST(slurm.RESTSettings{URL: "http://127.0.0.1:1", Token: func() (string, error) { return "", nil }})
	if err != nil {
		t.Fatal(err)
	}
	var call Call
	call.Step, call.Node = step.LetSleep, "a1"
	got := (&Executor{Slurm: rest}).Run(t.Context(), []Call{call})[0]
	if got.Verdict != step.Pass || !strings.Contains(got.Summary, "SuspendExcNodes-=a1") {
		t.Errorf("got %s: %s", got.Verdict, got.Summary)
	}
}
