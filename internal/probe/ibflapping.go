package probe

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

const (
	uptimeFile = "/proc/uptime"
	// counterFull is where link_downed stops counting.
	counterFull      = 255
	longestFlapWatch = time.Minute
)

type flapMemo struct {
	Since  time.Time `json:"since,omitzero"`
	BootID string    `json:"boot_id,omitempty"`
	// Counters is each port's link_downed at the last look, and Drops when it was seen to rise.
	Counters map[string]int         `json:"counters,omitempty"`
	Drops    map[string][]time.Time `json:"drops,omitempty"`
}

func (v *visit) ibFlapping(ctx context.Context) step.Result {
	policy := v.req.Checks.Flapping
	watch, err := policy.Watch, error(nil)
	if given := v.req.With["for"]; given != "" {
		watch, err = time.ParseDuration(given)
	}
	memo, memoErr := step.Recall[flapMemo](v.req)
	switch {
	case err != nil || watch < 0:
		return step.Impossible("for: %.40q is not a length of time such as 30m", v.req.With["for"])
	case memoErr != nil:
		return step.Impossible("%v", memoErr)
	case v.hasNoInfiniBand():
		return nothingToCheck("SKU %s has no InfiniBand", v.sku.Name)
	case policy.Drops < 1:
		return *v.notInPolicy("ib_flapping")
	}
	ports, files, settled := v.readPortsWith(ctx, uptimeFile, bootIDFile)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	uptime, ok := parseUptime(files[uptimeFile])
	bootID := parseBootID(files[bootIDFile])
	switch {
	case len(ports) == 0:
		return v.unlessBooting(step.Resultf(step.Unknown, "the node shows no InfiniBand port"))
	case !ok || bootID == "":
		return step.Resultf(step.Unknown, "%s or %s is unreadable or unfamiliar", uptimeFile, bootIDFile)
	case memo.BootID != "" && memo.BootID != bootID:
		return step.Result{Verdict: step.Unknown, Summary: "the node rebooted while its links were watched", Memo: step.Memo(flapMemo{})}
	case watch > 0 && uptime < v.req.Checks.BootSettle:
		return step.Result{Verdict: step.Again, After: v.req.Checks.BootSettle - uptime, Summary: "the links may still be training after the boot"}
	}
	if memo.BootID == "" {
		if settled := v.lookBack(ctx, ports, uptime); settled != nil {
			return *settled
		}
		if watch == 0 {
			return step.Resultf(step.Pass, "the log of this boot shows no port that flaps")
		}
		memo = flapMemo{Since: v.req.Now, BootID: bootID}
	}
	return v.watchCounters(ports, files, memo, watch)
}

func (v *visit) watchCounters(ports []ibPort, files map[string]string, last flapMemo, watch time.Duration) step.Result {
	policy, now := v.req.Checks.Flapping, v.req.Now
	memo := flapMemo{Since: last.Since, BootID: last.BootID, Counters: map[string]int{}, Drops: map[string][]time.Time{}}
	var flapping, blind, lines []string
	for _, p := range ports {
		counter, err := strconv.Atoi(strings.TrimSpace(files[p.dir()+"counters/link_downed"]))
		if err != nil || counter == counterFull {
			blind = append(blind, p.name())
		}
		drops := slices.DeleteFunc(last.Drops[p.name()], func(at time.Time) bool { return now.Sub(at) > policy.Window })
		// A counter that fell was reset, and counts on from there.
		if before, seen := last.Counters[p.name()]; seen && counter > before {
			drops = append(drops, slices.Repeat([]time.Time{now}, min(counter-before, policy.Drops))...)
		}
		if len(drops) >= policy.Drops {
			flapping = append(flapping, fmt.Sprintf("%s lost its link %s or more", p.name(), text.Count(policy.Drops, "time")))
		}
		if len(drops) > 0 {
			memo.Drops[p.name()] = drops
		}
		if err == nil {
			memo.Counters[p.name()] = counter
		}
		lines = append(lines, fmt.Sprintf("%s: link_downed is %d, with %s while watched", p.name(), counter, text.Count(len(drops), "drop")))
	}
	v.keepNote("read link_downed", lines...)
	switch watched := now.Sub(memo.Since); {
	case len(flapping) > 0:
		return step.Resultf(step.Fail, "flapping in %s of watching: %s", text.Duration(watched), list(flapping))
	case len(blind) > 0:
		return step.Impossible("link_downed is missing or full on %s: reset it with perfquery -R, give the check for: 0s, or add %s to skip", list(blind), v.req.Step)
	case len(memo.Counters) < len(last.Counters):
		return step.Resultf(step.Unknown, "an InfiniBand port vanished while it was watched")
	case watched >= watch:
		return step.Resultf(step.Pass, "no port flapped in %s of watching", text.Duration(watched))
	default:
		after := min(max(watched/4, shortestWatch), longestFlapWatch, watch-watched)
		return step.Result{Verdict: step.Again, After: after, Memo: step.Memo(memo), Summary: "watching the links until " + text.Time(v.req.Wall(memo.Since.Add(watch)))}
	}
}

func parseUptime(file string) (time.Duration, bool) {
	word, _, whole := strings.Cut(file, " ")
	uptime, err := time.ParseDuration(word + "s")
	return uptime, whole && err == nil && uptime >= 0
}
