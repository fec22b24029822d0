package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:    step.IBFlapping,
		Spec:    step.Spec{Params: step.Params{"for": {step.AnyDuration}}},
		Needs:   optional(needsOf(journal(time.Hour))),
		NoWatch: map[string]string{"for": "0s"},
	}, probe{check: (*visit).ibFlapping})
}

const (
	uptimeFile = "/proc/uptime"
	// counterFull is where link_downed stops counting.
	counterFull      = 255
	longestFlapWatch = time.Minute
	// stateWatch is for a port whose drops show only in its state. A link takes about as long to train.
	stateWatch = 5 * time.Second
)

type flapMemo struct {
	Since  time.Time `json:"since,omitzero"`
	BootID string    `json:"boot_id,omitempty"`
	// Ports are those that are watched, and CounterFiles the counters that have never failed to read.
	Ports        []string `json:"ports,omitempty"`
	CounterFiles []string `json:"counter_files,omitempty"`
	DropLog
}

func (v *visit) ibFlapping(ctx context.Context) step.Result {
	policy := v.req.Checks.Flapping
	watch, err := time.ParseDuration(cmp.Or(v.req.With["for"], policy.Watch.String()))
	if err != nil || watch < 0 {
		return step.Impossible("for: %.40q is not a length of time such as 30m", v.req.With["for"])
	}
	memo, err := step.Recall[flapMemo](v.req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	if policy.Drops < 1 {
		return *v.notInPolicy("ib_flapping")
	}
	ports, files, settled := v.readWatchedPorts(ctx, memo)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	uptime, ok := parseUptime(files[uptimeFile])
	bootID, want := parseBootID(files[bootIDFile]), expectedPorts(v.sku)
	switch {
	case !ok || bootID == "":
		return step.Resultf(step.Unknown, "%s or %s is unreadable or unfamiliar", uptimeFile, bootIDFile)
	case memo.BootID != "" && memo.BootID != bootID:
		return step.Result{Verdict: step.Unknown, Summary: "the node rebooted while its links were watched", Memo: step.Memo(flapMemo{})}
	case len(ports) < len(memo.Ports):
		return step.Resultf(step.Unknown, "a port vanished while it was watched")
	case len(ports) == 0 && want != nil && *want == 0:
		return nothingToCheck("the node has no RDMA port in use")
	case len(ports) == 0:
		return v.unlessBooting(step.Resultf(step.Unknown, "the node shows no RDMA port"))
	case watch > 0 && uptime < v.req.Checks.BootSettle:
		return step.Result{Verdict: step.Again, After: v.req.Checks.BootSettle - uptime, Summary: "the links may still be training after the boot"}
	}
	if memo.BootID == "" {
		if settled := v.lookBack(ctx, ports, uptime); settled != nil {
			return *settled
		}
		if watch == 0 {
			return v.watchedAll(step.Resultf(step.Pass, "the log of this boot shows no port that flaps"), ports)
		}
		memo = flapMemo{Since: v.req.Now, BootID: bootID}
	}
	return v.watchPorts(ports, memo, watch)
}

// readWatchedPorts reads everything once. Later it reads no counter that has failed, since each try logs a kernel error.
func (v *visit) readWatchedPorts(ctx context.Context, memo flapMemo) ([]ibPort, map[string]string, *step.Result) {
	if len(memo.Ports) == 0 {
		ports, files, settled := v.readPortsWith(ctx, uptimeFile, bootIDFile)
		return v.portsToJudge(ports), files, settled
	}
	files, err := v.readFiles(ctx, ibClass, slices.Concat(stateFiles, memo.CounterFiles, []string{upperFiles, uptimeFile, bootIDFile})...)
	if err != nil {
		return nil, nil, new(v.couldNot("read "+ibClass, err))
	}
	ports := where(parseEachPort(files), func(p ibPort) bool { return p.unreadable == nil && slices.Contains(memo.Ports, p.key()) })
	v.show(describe(ports)...)
	return ports, files, nil
}

func (v *visit) watchPorts(ports []ibPort, memo flapMemo, watch time.Duration) step.Result {
	policy, now, longest := v.req.Checks.Flapping, v.req.Now, longestFlapWatch
	named, _ := v.namedPorts(ports)
	memo.Ports, memo.CounterFiles = nil, nil
	var flapping, lines []string
	for _, p := range ports {
		memo.Ports = append(memo.Ports, p.key())
		if p.drops != NoCounter {
			memo.CounterFiles = append(memo.CounterFiles, p.dir()+counterFile)
		}
		if !p.link().counts() && p.carrierUps() == 0 {
			longest = stateWatch
		}
		// The watch is shorter than the window, so a port that was repaired would seldom reach the policy's count.
		repaired := !v.req.RebootedAt.IsZero() && (len(named) == 0 || hasPort(named, p.key()))
		drops := memo.Count(p.name(), p.link(), policy, now)
		switch {
		case drops >= policy.Drops:
			flapping = append(flapping, fmt.Sprintf("%s lost its link %s or more", p.name(), text.Count(policy.Drops, "time")))
		case drops > 0 && repaired:
			flapping = append(flapping, p.name()+" lost its link again after the repair")
		}
		lines = append(lines, fmt.Sprintf("%s: %s while watched", p.name(), text.Count(drops, "drop")))
	}
	v.keepNote("count drops", lines...)
	switch watched := now.Sub(memo.Since); {
	case len(flapping) > 0:
		return step.Resultf(step.Fail, "flapping in %s of watching: %s", text.Duration(watched), list(flapping))
	case watched >= watch:
		return v.watchedAll(step.Resultf(step.Pass, "no port flapped in %s of watching", text.Duration(watched)), ports)
	default:
		after := min(max(watched/4, shortestWatch), longest, watch-watched)
		return step.Result{Verdict: step.Again, After: after, Memo: step.Memo(memo), Summary: "watching the links until " + text.Time(v.req.Wall(memo.Since.Add(watch)))}
	}
}

// watchedAll marks a pass that does not cover a port that an alert names.
func (v *visit) watchedAll(r step.Result, ports []ibPort) step.Result {
	if _, absent := v.namedPorts(ports); len(absent) > 0 {
		r.Blind = fmt.Sprintf("%.40q is none of the node's RDMA ports", absent[0])
	}
	return r
}
