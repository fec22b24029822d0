package probe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

// An Xid line holds the name of a user's process, of up to 15 bytes. The phrases that decide a
// line's severity are longer than that, so no name can pass for one.
var (
	xidLine        = regexp.MustCompile(`NVRM: Xid \((?:PCI:)?([0-9a-fA-F:.]+)\): (\d{1,6}),(.*)`)
	xidStart       = regexp.MustCompile(`NVRM: Xid \((?:PCI:)?[0-9a-fA-F]{4}:`)
	offTheBus      = regexp.MustCompile(`NVRM: (?:GPU (?:at )?([0-9a-fA-F:]+)\.\d)?.*fallen off the bus`)
	linkSeverity   = regexp.MustCompile(`\s(Fatal|Nonfatal)\s+XC\d+\s+i\d+\s+Link\s`)
	recoveryAction = regexp.MustCompile(`GPU recovery action changed from .* to (0x[0-9a-fA-F]+) \(`)
	kernelLine     = regexp.MustCompile(`(?m)^(\[[^\]\n]+\] |\d+,\d+,\d+,|NVRM: )`)
)

var dmesg = Command{Argv: []string{"dmesg"}, Root: true, Limit: quickLimit}

// xid is one error line of the driver's.
type xid struct {
	// number is 0 for the line that says "fallen off the bus" and has none.
	number       int
	gpu, message string
	line         string
}

func (x xid) String() string {
	switch {
	case x.number != 0:
		return fmt.Sprintf("Xid %d on GPU %s", x.number, x.gpu)
	case x.gpu != "":
		return fmt.Sprintf("GPU %s has fallen off the bus", x.gpu)
	}
	return "a GPU has fallen off the bus"
}

func (v *visit) xids(ctx context.Context) step.Result {
	found, settled := v.readXids(ctx)
	var faults []string
	for _, x := range harmful(found, v.req.Checks.HarmlessXids) {
		if !slices.Contains(faults, x.String()) {
			faults = append(faults, x.String())
		}
	}
	switch {
	case len(faults) > 0:
		return step.Resultf(step.Fail, "the kernel log of this boot shows: %s", list(faults))
	case settled != nil:
		return *settled
	case len(found) > 0:
		return step.Resultf(step.Pass, "the kernel log of this boot has only %s", text.Count(len(found), "harmless Xid"))
	}
	return step.Resultf(step.Pass, "the kernel log of this boot has no Xid")
}

// readXids reads the kernel log. A result means that it may hold more Xids than were found.
func (v *visit) readXids(ctx context.Context) ([]xid, *step.Result) {
	out, err := v.run(ctx, dmesg)
	if err != nil {
		return nil, new(v.couldNot(dmesg.String(), err))
	}
	found, ok := parseXids(out.Stdout)
	ok = ok && out.Exit == 0
	if ok || len(found) > 0 {
		v.show(xidDigest(found)...)
	}
	if !ok {
		return found, new(unfamiliar(dmesg, out))
	}
	return found, nil
}

// xidDigest keeps the first line of each kind, so that a flood of one cannot crowd out the cause.
func xidDigest(found []xid) []string {
	var lines []string
	seen := map[string]bool{}
	for _, x := range found {
		if kind := x.String() + linkSeverity.FindString(x.message) + recoveryAction.FindString(x.message); !seen[kind] {
			seen[kind] = true
			lines = append(lines, x.line)
		}
	}
	if repeats := len(found) - len(lines); repeats > 0 {
		lines = append(lines, fmt.Sprintf("[%s left out]", text.Count(repeats, "repeat")))
	}
	return lines
}

func parseXids(log string) (found []xid, ok bool) {
	ok = kernelLine.MatchString(log) && strings.HasSuffix(log, "\n")
	for line := range strings.Lines(log) {
		if !writtenByDriver(line, "NVRM: ") {
			continue
		}
		line = strings.TrimSpace(line)
		if m := xidLine.FindStringSubmatch(line); m != nil {
			number, _ := strconv.Atoi(m[2]) // the pattern allows only digits
			found = append(found, xid{number: number, gpu: m[1], message: m[3], line: line})
		} else if m := offTheBus.FindStringSubmatch(line); m != nil {
			found = append(found, xid{gpu: m[1], line: line})
		} else if xidStart.MatchString(line) {
			ok = false
		}
	}
	return found, ok
}

// aboutProcess matches "name[pid]", after which the kernel may quote a user's file name.
var aboutProcess = regexp.MustCompile(`\S\[\d+\][: ]`)

// writtenByDriver reports whether the line holds the driver's prefix, and not as a user's words.
func writtenByDriver(line, prefix string) bool {
	before, _, found := strings.Cut(line, prefix)
	return found && !aboutProcess.MatchString(before)
}

// harmful picks the Xids that are a fault. A line that states its own severity is taken at its
// word; the site's list decides the others.
func harmful(found []xid, harmless []int) []xid {
	latestRecovery := map[string]int{}
	for i, x := range found {
		if recoveryAction.MatchString(x.message) {
			latestRecovery[x.gpu] = i
		}
	}
	var faults []xid
	for i, x := range found {
		bad := !slices.Contains(harmless, x.number)
		if m := recoveryAction.FindStringSubmatch(x.message); m != nil {
			bad = latestRecovery[x.gpu] == i && m[1] != "0x0"
		} else if m := linkSeverity.FindStringSubmatch(x.message); m != nil {
			bad = m[1] == "Fatal"
		}
		if bad {
			faults = append(faults, x)
		}
	}
	return faults
}
