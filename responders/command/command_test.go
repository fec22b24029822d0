package command

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

func request() step.Request {
	return step.Request{Step: "site-fix", Node: "a1", Action: true, Incident: bus.Incident{ID: "i7", Node: "a1", Issue: "XID79"}}
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestTheExitStatusIsTheVerdict(t *testing.T) {
	for _, c := range []struct {
		script  string
		verdict step.Verdict
		summary string
	}{
		{"echo first; echo All is well.; echo", step.Pass, "All is well"},
		{"echo fan 2 stands >&2; exit 1", step.Fail, "fan 2 stands"},
		{"exit 1", step.Fail, "it exited 1"},
		{"exit 2", step.Unknown, "it exited 2, which is neither pass (0) nor fail (1)"},
		{"kill -9 $$", step.Unknown, "it was ended by a signal"},
	} {
		got := New(Settings{Argv: shell(c.script)}).Run(t.Context(), request())
		if got.Verdict != c.verdict || got.Summary != c.summary || got.Permanent || got.Progress != step.NotYet {
			t.Errorf("%s: got %+v", c.script, got)
		}
	}
}

func TestTheProgramIsToldAboutTheIncident(t *testing.T) {
	dir, req := t.TempDir(), request()
	req.With = map[string]string{"max-age": "$(exit 3); x"}
	script := `cat >incident.json; echo "$NODEMEND_NODE|$NODEMEND_STEP|$NODEMEND_INCIDENT|$NODEMEND_WITH_MAX_AGE|$0"`
	got := New(Settings{Argv: append(shell(script), "$HOME *"), Dir: dir}).Run(t.Context(), req)
	if want := "a1|site-fix|i7|$(exit 3); x|$HOME *"; got.Evidence[0].Output != want {
		t.Errorf("got %+v, want the output %q", got, want)
	}
	var incident bus.Incident
	stdin, _ := os.ReadFile(filepath.Join(dir, "incident.json"))
	if err := json.Unmarshal(stdin, &incident); err != nil || incident.Issue != "XID79" {
		t.Errorf("standard input was %q: %v", stdin, err)
	}
}

func TestAnActionThatTimesOutGoesToAPerson(t *testing.T) {
	got := New(Settings{Argv: shell("tail -f /dev/null"), Timeout: 50 * time.Millisecond}).Run(t.Context(), request())
	if got.Verdict != step.Unknown || !got.Permanent || got.Progress != step.NotYet || got.Summary != "it timed out after 50ms" {
		t.Errorf("got %+v", got)
	}
}

func TestAProgramThatCannotStartGoesToAPerson(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for _, s := range []Settings{{}, {Argv: []string{missing}}, {Argv: shell("true"), Dir: missing}} {
		if got := New(s).Run(t.Context(), request()); got.Verdict != step.Unknown || !got.Permanent {
			t.Errorf("%+v: got %+v", s, got)
		}
	}
}

func TestAShutdownIsNotTheProgramsFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := New(Settings{Argv: shell("true")}).Run(ctx, request()); got.Verdict != step.Unknown || got.Permanent {
		t.Errorf("got %+v", got)
	}
}

func TestACrashRepeatsACheckButNoAction(t *testing.T) {
	r, req := New(Settings{Argv: shell("exit 1")}), request()
	req.Progress = step.Maybe
	if got := r.Run(t.Context(), req); got.Verdict != step.Pass || !strings.Contains(got.Summary, "may have run") {
		t.Errorf("as an action: got %+v", got)
	}
	req.Action = false
	if got := r.Run(t.Context(), req); got.Verdict != step.Fail {
		t.Errorf("as a check: got %+v", got)
	}
}

func TestOutputIsBoundedAndPrintable(t *testing.T) {
	got := New(Settings{Argv: shell(`printf '%0100000d\n\033[2Jend\n' 0; echo warning >&2`)}).Run(t.Context(), request())
	output := got.Evidence[0].Output
	if len(output) > 2*maxExcerpt || !strings.HasSuffix(output, "end\nwarning") || strings.Contains(output+got.Summary, "\x1b") {
		t.Errorf("got %q and %d bytes of evidence", got.Summary, len(output))
	}
}

func TestACommandCanSignInToAProviderWithoutPublishingTheSecret(t *testing.T) {
	t.Setenv("AZURE_CLIENT_SECRET", "hunter2")
	got := New(Settings{Argv: shell(`echo "using $AZURE_CLIENT_SECRET"; [ "$AZURE_CLIENT_SECRET" = hunter2 ]`)}).Run(t.Context(), request())
	if got.Summary != "using [hidden]" || strings.Contains(got.Evidence[0].Output, "hunter2") {
		t.Errorf("got %+v", got)
	}
}
