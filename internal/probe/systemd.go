package probe

import (
	"context"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

// unit is the state of a systemd unit.
type unit struct {
	load, active string
	// invocation changes with every start.
	invocation string
}

// stopped reports whether the unit is installed and does not run.
func (u unit) stopped() bool { return u.load != "not-found" && u.active != "active" }

// showUnit does not use is-active, which calls a unit that is not installed inactive.
func (v *visit) showUnit(ctx context.Context, name string) (unit, *step.Result) {
	c := showUnitCommand(name)
	out, err := v.run(ctx, c)
	if err != nil {
		return unit{}, new(v.couldNot(c.String(), err))
	}
	u, ok := parseUnit(out.Stdout)
	if !ok || out.Exit != 0 {
		return unit{}, new(unfamiliar(c, out))
	}
	return u, nil
}

func showUnitCommand(name string) Command {
	return Command{Argv: []string{"systemctl", "show", "--property=LoadState,ActiveState,InvocationID", "--", name}, Limit: quickLimit}
}

func parseUnit(output string) (u unit, ok bool) {
	for line := range strings.Lines(output) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "LoadState":
			u.load = value
		case "ActiveState":
			u.active = value
		case "InvocationID":
			u.invocation = value
		}
	}
	return u, u.load != "" && u.active != "" && strings.HasSuffix(output, "\n")
}
