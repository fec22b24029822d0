package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rs/zerolog"
)

func TestNoLogLineCanDriveATerminal(t *testing.T) {
	const label = "gpu\x1b[2J\u009b2J\u202e"
	var lines bytes.Buffer
	for _, log := range []zerolog.Logger{newLogger(&lines, "info", false), zerolog.New(plainLog(&lines, false))} {
		log.Info().Str("node", label).Strs("nodes", []string{label}).Msg(label)
	}
	if got := lines.String(); strings.Count(got, "gpu") != 6 || strings.ContainsAny(got, "\x1b\u009b\u202e") {
		t.Errorf("the log has %q", got)
	}
}
