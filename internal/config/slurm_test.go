package config

import (
	"os"
	"strings"
	"testing"
)

func TestTheTokenOfSlurmrestdIsReadAnewEachTime(t *testing.T) {
	c, err := load(t, "{slurm: {backend: rest, rest: {url: 'http://ctl:6820', token_file: jwt}}, nodes: {transport: ssh}, reboot: {method: node}}")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Slurm.REST.Token(); err == nil || !strings.Contains(err.Error(), "nodemend.yaml:1") {
		t.Errorf("with no file: got %v", err)
	}
	for _, token := range []string{"first", "second"} {
		if err := os.WriteFile("jwt", []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := c.Slurm.REST.Token(); got != token || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestMistakesAboutSlurmrestd(t *testing.T) {
	const rest = "slurm:\n  backend: rest\n  rest:\n    token_file: jwt\n"
	const reachable = rest + "    url: http://ctl:6820\n"
	for text, want := range map[string]string{
		rest:                                     ":2: slurm.backend: rest needs slurm.rest.url",
		rest + "    url: ctl:6820":               ":5: slurm.rest.url: slurmrestd's URL must be like",
		rest + "    url: http://a:secret@ctl":    ":5: slurm.rest.url: slurmrestd's URL takes no user",
		rest + "    url: http://c/slurm/v0.0.42": ":5: slurm.rest.url: slurmrestd's URL must end before",
		reachable + "    version: v0.0.39":       ":6: slurm.rest.version: the API version v0.0.39 is too old",
		reachable + "    version: 0.0.38":        ":6: slurm.rest.version: the API version v0.0.38 is too old",
		reachable + "    version: v0.0.46":       `:6: slurm.rest.version: the API version must be one of v0.0.40 to v0.0.45, not "v0.0.46"`,
		reachable + "    version: 42":            ":6: slurm.rest.version: the API version must be one of",
		"slurm:\n  rest: {url: 'http://ctl'}":    ":2: slurm.rest is not used until slurm.backend is rest",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}
