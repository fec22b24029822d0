package node

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/probe"
)

func runAll(t *testing.T, login string, commands ...probe.Command) ([]Answer, error) {
	return New(Settings{SSH: shellHost(t, login).ssh}).RunAll(t.Context(), "n1", commands)
}

func TestEachProgramOfABatchGetsItsOwnAnswer(t *testing.T) {
	stub(t, "id", "echo 1000")
	stub(t, "sudo", "echo 'sudo: a password is required' >&2; exit 1")
	words := []string{"", "a b", "'", `"`, "$HOME", "$(echo x)", "`echo x`", "*", "a;b", "a\nb", `\`, "-n"}
	asRoot, hangs := command("true"), command("sleep", "60")
	asRoot.Root, hangs.Limit = true, time.Second
	answers, err := runAll(t, "echo Welcome >&2; "+plainLogin,
		command(append([]string{"printf", "%s|"}, words...)...), asRoot, command("no-such-program"), hangs,
		command("sh", "-c", "echo out; echo err >&2; exit 255"))
	if err != nil || len(answers) != 5 {
		t.Fatalf("got %+v, %v", answers, err)
	}
	if want := (Answer{Output: probe.Output{Stdout: strings.Join(words, "|") + "|"}}); answers[0] != want {
		t.Errorf("got %+v, want %+v", answers[0], want)
	}
	for i, want := range []error{probe.ErrRefused, probe.MissingError{Program: "no-such-program"}, probe.ErrHung} {
		if got := answers[i+1].Err; !errors.Is(got, want) {
			t.Errorf("program %d gave %v, want %v", i+2, got, want)
		}
	}
	if want := (Answer{Output: probe.Output{Stdout: "out\n", Stderr: "err\n", Exit: 255}}); answers[4] != want {
		t.Errorf("got %+v, want %+v", answers[4], want)
	}
}

func TestABatchThatIsCutShortKeepsTheWholeAnswers(t *testing.T) {
	answers, err := runAll(t, plainLogin+" | head -n 8; exit 255", command("echo", "one"), command("seq", "100"))
	if len(answers) != 1 || answers[0].Output.Stdout != "one\n" || !errors.Is(err, probe.ErrUnreachable) {
		t.Errorf("got %+v, %v", answers, err)
	}
}
