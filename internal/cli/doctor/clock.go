package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// allowedSkew is more than Slurm's whole seconds can explain.
const allowedSkew = 5 * time.Second

func (x *exam) checkClock(ctx context.Context) findings {
	if _, err := x.snapshot(); err != nil {
		return skipped(string(noSlurm))
	}
	asked := time.Now()
	slurmTime, err := x.parts.slurm.Now(ctx)
	if err != nil {
		return skipped("slurmctld's clock cannot be read: " + err.Error())
	}
	// Slurm read its clock at some moment during the call.
	skew, direction := asked.Sub(slurmTime), "behind"
	if ahead := time.Until(slurmTime); ahead > 0 {
		skew, direction = ahead, "ahead of"
	}
	if skew <= allowedSkew {
		return passed("slurmctld's clock agrees with this machine's to within %s", text.Duration(allowedSkew))
	}
	return warned(
		fmt.Sprintf("slurmctld's clock is %s %s this machine's; with such a skew, the times in timelines do not match Slurm's logs", text.Duration(skew), direction),
		"keep both clocks in step with NTP; munge refuses requests from a skew of 5 minutes on")
}
