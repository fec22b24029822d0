package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// The patterns span whole lines, so that the name of a user's process in one cannot pass for a drop.
var (
	journalLine  = regexp.MustCompile(`^\S+ +\d+ \d\d:\d\d:\d\d \S+ ([^\s:\[]+)(?:\[\d+\])?: (.*)$`)
	dmesgLine    = regexp.MustCompile(`^\[ *(\d+\.\d+)\] (.*)$`)
	kernelDrop   = regexp.MustCompile(`^mlx\d_core \S+ (\S+): Link down$`)
	networkdDrop = regexp.MustCompile(`^(\S+): [Ll]ost carrier$`)
	ipoibName    = regexp.MustCompile(`^ib\d+$`)
)

// journal asks only for sources that no user can write as.
func journal(span time.Duration) Command {
	argv := []string{"journalctl", "-b", "-q", "--no-pager", "-o", "short", "--since=-" + wholeSeconds(span) + "s", "_TRANSPORT=kernel", "+", "_SYSTEMD_UNIT=systemd-networkd.service"}
	return Command{Argv: argv, Root: true, Limit: quickLimit}
}

// lookBack reads the log of the window, less the time after the boot in which links train. A result
// settles the check.
func (v *visit) lookBack(ctx context.Context, ports []ibPort, uptime time.Duration) *step.Result {
	policy := v.req.Checks.Flapping
	span := min(policy.Window, uptime-v.req.Checks.BootSettle)
	if span < time.Second {
		return nil
	}
	c := journal(span)
	out, err := v.run(ctx, c)
	if errors.Is(err, MissingError{Program: c.Argv[0]}) {
		c = dmesg
		out, err = v.run(ctx, c)
	}
	if err != nil {
		return new(v.couldNot(c.String(), err))
	}
	drops, ok := parseLinkDrops(out.Stdout, uptime-span)
	if !ok || out.Exit != 0 {
		return new(unfamiliar(c, out))
	}
	var lines, flapping []string
	for _, name := range slices.Sorted(maps.Keys(drops)) {
		onAPort := func(p ibPort) bool { return p.hasInterface(name) }
		if !ipoibName.MatchString(name) && !slices.ContainsFunc(ports, onAPort) {
			continue
		}
		line := fmt.Sprintf("%s lost its link %s", name, text.Count(drops[name], "time"))
		lines = append(lines, line)
		if drops[name] >= policy.Drops {
			flapping = append(flapping, line)
		}
	}
	v.show(lines...)
	if len(flapping) > 0 {
		return new(step.Resultf(step.Fail, "flapping in the log of the last %s: %s", text.Duration(span), list(flapping)))
	}
	return nil
}

// parseLinkDrops counts each interface's lost links in the journal, or in dmesg from an uptime on.
// The kernel and systemd-networkd may both log one drop, so the higher of their counts is taken.
func parseLinkDrops(log string, from time.Duration) (drops map[string]int, ok bool) {
	drops, byNetworkd := map[string]int{}, map[string]int{}
	ok = log == ""
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		var source, message string
		if m := journalLine.FindStringSubmatch(line); m != nil {
			ok, source, message = true, m[1], m[2]
		} else if m := dmesgLine.FindStringSubmatch(line); m != nil {
			ok = true
			if at, err := time.ParseDuration(m[1] + "s"); err == nil && at >= from {
				source, message = "kernel", m[2]
			}
		}
		if m := kernelDrop.FindStringSubmatch(message); m != nil && source == "kernel" {
			drops[m[1]]++
		} else if m := networkdDrop.FindStringSubmatch(message); m != nil && source == "systemd-networkd" {
			byNetworkd[m[1]]++
		}
	}
	for name, count := range byNetworkd {
		drops[name] = max(drops[name], count)
	}
	return drops, ok && (log == "" || strings.HasSuffix(log, "\n"))
}
