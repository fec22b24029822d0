package probe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{Name: step.SXids, Needs: needsOf(dmesg)}, probe{check: (*visit).sxids, nvidiaOnly: true})
}

// A line with no severity, such as "Data {...}", only adds to the one before it.
var (
	sxidLine  = regexp.MustCompile(`nvidia-nvswitch\d+: SXid \((?:PCI:)?([0-9a-fA-F:.]+)\): (\d{1,6}), (Fatal,|Non-fatal,)?`)
	sxidStart = regexp.MustCompile(`nvidia-nvswitch\d+: SXid`)
)

// sxidLog names each kind of NVSwitch error once, and keeps its first line.
type sxidLog struct{ fatal, nonFatal, lines []string }

func (v *visit) sxids(ctx context.Context) step.Result {
	out, err := v.run(ctx, dmesg)
	if err != nil {
		return v.couldNot(dmesg.String(), err)
	}
	log, ok := parseSXids(out.Stdout)
	v.sawNVIDIA = v.sawNVIDIA || len(log.lines) > 0 || strings.Contains(out.Stdout, nvidiaLoaded)
	if len(log.fatal) == 0 && (!ok || out.Exit != 0) {
		return unfamiliar(dmesg, out)
	}
	v.show(log.lines...)
	switch {
	case len(log.fatal) > 0:
		return step.Resultf(step.Fail, "the kernel log of this boot shows a fatal NVSwitch error: %s", list(log.fatal))
	case len(log.nonFatal) > 0:
		return passedLog(out.Stdout, "only "+text.Count(len(log.nonFatal), "non-fatal SXid"))
	}
	return passedLog(out.Stdout, "no SXid")
}

func parseSXids(output string) (log sxidLog, ok bool) {
	ok = kernelLine.MatchString(output) && strings.HasSuffix(output, "\n")
	for line := range strings.Lines(output) {
		if !writtenByDriver(line, "SXid") {
			continue
		}
		m := sxidLine.FindStringSubmatch(line)
		if m == nil {
			ok = ok && !sxidStart.MatchString(line)
			continue
		}
		kind, into := fmt.Sprintf("SXid %s on switch %s", m[2], m[1]), &log.nonFatal
		if m[3] == "Fatal," {
			into = &log.fatal
		}
		if m[3] != "" && !slices.Contains(*into, kind) {
			*into = append(*into, kind)
			log.lines = append(log.lines, strings.TrimSpace(line))
		}
	}
	return log, ok
}
