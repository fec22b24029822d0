package probe

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:     step.Mounts,
		Internal: true,
		Where:    step.OnClient,
		Needs:    step.Programs(step.AsUser, "flock", "stat", "dd", "sed", "grep"),
	}, probe{check: (*visit).mounts})
}

func (v *visit) mounts(ctx context.Context) step.Result {
	wanted, settled := v.wantedMounts()
	if settled != nil {
		return *settled
	}
	states, settled := v.examineMounts(ctx, wanted)
	// One slow answer under load is no fault.
	if settled == nil && slices.ContainsFunc(states, mountState.onlySlow) && !slices.ContainsFunc(states, func(s mountState) bool { return s.hung }) {
		states, settled = v.examineMounts(ctx, wanted)
	}
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	return v.unlessBooting(judgeMounts(states))
}

// wantedMounts checks the mounts again, since an agent has them from the network.
func (v *visit) wantedMounts() ([]step.Mount, *step.Result) {
	wanted := v.req.Checks.Storage.Of(v.req.Node)
	if only := v.req.With[step.Mountpoint]; only != "" {
		wanted = slices.DeleteFunc(wanted, func(m step.Mount) bool { return m.Path != only })
		if len(wanted) == 0 {
			return nil, new(step.Impossible("checks.yaml gives %s no mount %.80q", v.req.Node, only))
		}
	}
	if len(wanted) == 0 {
		return nil, new(step.Resultf(step.Pass, "checks.yaml gives %s no mounts", v.req.Node))
	}
	if len(wanted) > step.MaxMounts {
		return nil, new(step.Impossible("there can be at most %d mounts", step.MaxMounts))
	}
	for _, m := range wanted {
		if err := m.Check(); err != nil {
			return nil, new(step.Impossible("a mount is refused: %v", err))
		}
	}
	return wanted, nil
}

// findMounts gives each mount's state as far as the mount table shows it.
func (v *visit) findMounts(ctx context.Context, wanted []step.Mount) ([]mountState, *step.Result) {
	table, settled := v.readMountTable(ctx, wanted)
	if settled != nil {
		return nil, settled
	}
	var wakes []touch
	for _, m := range wanted {
		if table.automounts(m.Path) {
			wakes = append(wakes, touch{mount: m, verb: verbWake})
		}
	}
	woken := map[string]reading{}
	if len(wakes) > 0 {
		readings, _, settled := v.touchMounts(ctx, wakes)
		if settled == nil {
			table, settled = v.readMountTable(ctx, wanted)
		}
		if settled != nil {
			return nil, settled
		}
		for i, wake := range wakes {
			woken[wake.mount.Path] = readings[i]
		}
	}
	states := make([]mountState, len(wanted))
	for i, m := range wanted {
		states[i] = mountState{Mount: m}
		states[i].judgeTable(table, woken[m.Path])
	}
	return states, nil
}

// examineMounts looks again at a Lustre target that is CONNECTING, since an idle one is when a look wakes it.
func (v *visit) examineMounts(ctx context.Context, wanted []step.Mount) ([]mountState, *step.Result) {
	states, settled := v.lookAtMounts(ctx, wanted, nil)
	if slices.ContainsFunc(states, func(s mountState) bool { return len(s.connecting) > 0 && !s.hung }) {
		return v.lookAtMounts(ctx, wanted, states)
	}
	return states, settled
}

// lookAtMounts looks at a wrong mount too, since one that hangs must not be unmounted.
func (v *visit) lookAtMounts(ctx context.Context, wanted []step.Mount, first []mountState) ([]mountState, *step.Result) {
	states, settled := v.findMounts(ctx, wanted)
	if settled != nil {
		return nil, settled
	}
	var touches []touch
	var touched []*mountState
	for i := range states {
		s := &states[i]
		if first != nil {
			s.first = &first[i]
		}
		if s.found == nil {
			continue
		}
		t := touch{mount: s.Mount, device: s.found.device, verb: verbLook, lustre: s.found.fsType == "lustre" && !s.SkipTargets}
		if len(s.faults) == 0 && !s.ReadOnly && !s.SkipWrite && !v.req.Incident.Observed {
			t.verb, t.file = verbWrite, ".nodemend-probe-"+strings.ToLower(rand.Text())
		}
		touches = append(touches, t)
		touched = append(touched, s)
	}
	if len(touches) == 0 {
		return states, nil
	}
	readings, lustre, settled := v.touchMounts(ctx, touches)
	if settled != nil && !slices.ContainsFunc(states, mountState.failed) {
		return nil, settled
	}
	for i, s := range touched {
		if settled != nil {
			s.doubt(settled.Permanent, "was not probed: %s", settled.Summary)
			continue
		}
		s.judgeTouch(touches[i], readings[i], parseLustre(lustre))
	}
	return states, nil
}

// judgeMounts fails if any mount has a fault, and is otherwise unknown if any is in doubt. That unknown is
// permanent unless another look may settle one of the doubts.
func judgeMounts(states []mountState) step.Result {
	var faults, doubts, sound []string
	var mountFaults []step.MountFault
	mayClear := false
	for _, s := range states {
		switch {
		case s.failed():
			faults = append(faults, s.Path+" "+list(s.faults))
			mountFaults = append(mountFaults, step.MountFault{Path: s.Path, Shared: s.shared})
		case len(s.doubts) > 0:
			doubts = append(doubts, s.Path+" "+list(s.doubts))
			mayClear = mayClear || s.mayClear
		default:
			sound = append(sound, s.Path+" is mounted ("+strings.Join(s.notes, ", ")+")")
		}
	}
	switch {
	case len(faults) > 0:
		return step.Result{Verdict: step.Fail, Summary: list(faults), MountFaults: mountFaults}
	case len(doubts) > 0:
		return step.Result{Verdict: step.Unknown, Summary: list(doubts), Permanent: !mayClear}
	}
	return step.Result{Verdict: step.Pass, Summary: list(sound)}
}
