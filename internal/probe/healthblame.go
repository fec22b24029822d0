package probe

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

// The words by which healthagent and DCGM describe what is no fault of the hardware's.
var (
	aboutSetting = regexp.MustCompile(`(?i)persistence[ _]?mode|compute mode|\bECC (mode )?(is )?(not enabled|disabled)|` +
		`environment variable|\b(deny|black)list\b|permissions and OS blocks|graphics process`)
	aboutSoftware = regexp.MustCompile(`(?i)version mismatch|fabric ?manager (is )?not running|\b(NVML|CUDA \w+) library\b|` +
		`(connect|connection) to (DCGM|the host ?engine)`)
	namedXids = regexp.MustCompile(`(?i)\bXID \{?(\d{1,6}(?:, \d{1,6})*)`)
)

// blameOfWords blames the hardware for any message that it does not know.
func blameOfWords(message string) step.Blame {
	switch {
	case aboutSetting.MatchString(message):
		return step.BlameSetting
	case aboutSoftware.MatchString(message):
		return step.BlameSoftware
	}
	return step.BlameHardware
}

// blameOfAll gives the worst blame among healthagent's errors.
func (v *visit) blameOfAll(ctx context.Context, errs healthReport) step.Blame {
	blame := step.BlameSoftware
	for _, e := range errs {
		if !blame.IsHardware() {
			blame = blame.Worse(v.blameOf(ctx, e))
		}
	}
	return blame
}

func (v *visit) blameOf(ctx context.Context, e healthEntry) step.Blame {
	switch {
	case e.blame != "":
		return e.blame
	case e.module == "systemd" || e.module == "proc":
		return step.BlameSoftware
	case e.module != "gpu" || len(e.causes) == 0:
		return step.BlameHardware
	}
	blame := step.BlameSoftware
	for _, cause := range e.causes {
		if !blame.IsHardware() {
			blame = blame.Worse(v.blameOfGPUError(ctx, cause))
		}
	}
	return blame
}

// blameOfGPUError blames software for a harmless Xid. That is still a failure: until a reboot, healthagent
// keeps reporting the Xid, and has the node drained for it.
func (v *visit) blameOfGPUError(ctx context.Context, message string) step.Blame {
	named := namedXids.FindAllStringSubmatch(message, -1)
	if named == nil {
		return blameOfWords(message)
	}
	logged, _ := v.readXids(ctx)
	faults := harmful(logged, v.req.Checks.HarmlessXids)
	if len(faults) > 0 {
		return step.BlameHardware
	}
	for _, m := range named {
		for word := range strings.SplitSeq(m[1], ", ") {
			number, _ := strconv.Atoi(word) // the pattern allows only digits
			saysHarmless := slices.ContainsFunc(logged, func(x xid) bool { return x.number == number })
			if !saysHarmless && !slices.Contains(v.req.Checks.HarmlessXids, number) {
				return step.BlameHardware
			}
		}
	}
	return step.BlameSoftware
}
