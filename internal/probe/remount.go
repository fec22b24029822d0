package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:            step.Remount,
		Spec:            step.Spec{NeedsIdle: true},
		Where:           step.OnClient,
		Needs:           step.Programs(step.InRootShell, "mount", "umount"),
		VerifiedBy:      []string{step.CheckStorage},
		CountsIfUnknown: true,
	}, probe{fix: (*visit).remount})
}

const (
	fstabFile    = "/etc/fstab"
	unmountLimit = 25 * time.Second
	mountLimit   = 50 * time.Second
)

// remountScript takes LOCK PROGRAM... It waits for a probe that has the mount open, and keeps the
// program off the connection, which one in state D would hold for good.
const remountScript = locksScript + `exec 9>>"$locks/$1"; shift; flock -w 10 9; ` +
	`said=$(exec "$@" 2>&1 9>&-); status=$?; printf "%s\n" "$said"; exit $status`

// remount is safe to repeat: it looks first, and leaves a sound mount alone. It changes nothing unless
// every mount that fails may be remounted, since the node needs the next rung anyway.
func (v *visit) remount(ctx context.Context) step.Result {
	if !v.req.NeedsIdle || v.req.Incident.Observed {
		return step.Impossible("remount runs only in enforce mode, on a node that is idle")
	}
	wanted, settled := v.wantedMounts()
	if settled != nil {
		return *settled
	}
	states, settled := v.examineMounts(ctx, wanted)
	if settled != nil {
		return *settled
	}
	before := judgeMounts(states)
	if before.Verdict == step.Pass {
		before.Summary = "no remount is needed: " + before.Summary
	}
	if before.Verdict != step.Fail || !v.req.Acts() {
		return before
	}
	var failed []mountState
	for _, s := range states {
		if !s.failed() {
			continue
		}
		if settled := v.mayRemount(ctx, s); settled != nil {
			if settled.Verdict == step.Fail {
				settled.MountFaults = before.MountFaults
			}
			return *settled
		}
		failed = append(failed, s)
	}
	var done []string
	for _, s := range failed {
		if settled := v.mountAnew(ctx, s); settled != nil {
			return *settled
		}
		done = append(done, fmt.Sprintf("%s from %s, since it %s", s.Path, definitionName(s.Mount), s.faults[0]))
	}
	v.progress = step.Done
	return step.Resultf(step.Pass, "mounted %s", list(done))
}

// mayRemount gives a result if it may not.
func (v *visit) mayRemount(ctx context.Context, s mountState) *step.Result {
	refuse := func(format string, args ...any) *step.Result {
		return new(step.Resultf(step.Fail, "%s was not remounted, since %s; it %s", s.Path, fmt.Sprintf(format, args...), list(s.faults)))
	}
	switch {
	case s.Remount == step.RemountNever:
		return refuse("checks.yaml does not allow that")
	case s.shared:
		return refuse("the filesystem is to blame")
	case s.hung:
		return refuse("only force unmounts what hangs")
	case s.unsafe != "":
		return refuse("%s", s.unsafe)
	case s.found != nil && !step.IsSharedType(s.found.fsType):
		return refuse("what is mounted there is no network filesystem")
	case s.found != nil && !s.responds:
		return refuse("it is not known to answer")
	}
	defined, settled := v.readDefinition(ctx, s.Mount)
	switch name := definitionName(s.Mount); {
	case settled != nil:
		return settled
	case defined == nil:
		return refuse("%s does not define it", name)
	case !s.HasType(defined.fsType) || !s.HasSource(defined.source) || (defined.readOnly && !s.ReadOnly):
		return refuse("%s has %s, which would fail again", name, text.Line(defined.String(), 160))
	}
	return nil
}

// mountAnew leaves it to the kernel to refuse a mount that is in use, which no list of processes could
// prove. It never has systemd unmount: that stops the units that need the mount, and may be set to force.
func (v *visit) mountAnew(ctx context.Context, s mountState) *step.Result {
	if s.found != nil {
		if settled := v.changeMount(ctx, s, unmountLimit, "umount", s.Path); settled != nil {
			return settled
		}
	}
	argv := []string{"mount", "--target", s.Path}
	if s.Remount == step.RemountSystemd {
		argv = []string{"systemctl", "start", "--", mountUnit(s.Path)}
	}
	return v.changeMount(ctx, s, mountLimit, argv...)
}

func (v *visit) changeMount(ctx context.Context, s mountState, limit time.Duration, argv ...string) *step.Result {
	lock := lockName(s.Path, "")
	if s.found != nil {
		lock = lockName(s.Path, s.found.device)
	}
	shown := Command{Argv: argv, Root: true}
	out, err := v.host.Run(ctx, Command{Argv: append([]string{"sh", "-c", remountScript, "nodemend-remount", lock}, argv...), Root: true, Limit: limit})
	v.evidence = append(v.evidence, Record(shown, out, err))
	if !NeverRan(err) {
		v.progress = step.Maybe
	}
	failure := step.Result{Verdict: step.Fail, MountFaults: []step.MountFault{{Path: s.Path}}}
	switch {
	case errors.Is(err, ErrHung):
		failure.Summary = fmt.Sprintf("`%s` did not end within %s", shown, text.Duration(limit))
	case err != nil:
		return new(v.couldNot(shown.String(), err))
	case out.Exit == 0:
		return nil
	case out.Exit == exitNotFound:
		return new(v.couldNot(shown.String(), MissingError{Program: argv[0]}))
	case argv[0] == "umount" && strings.Contains(out.Text(), "busy"):
		failure.Summary = fmt.Sprintf("%s was not remounted, since it is in use; it %s", s.Path, list(s.faults))
	default:
		failure.Summary = fmt.Sprintf("`%s` ended with exit %d: %s", shown, out.Exit, text.Line(out.Text(), 240))
	}
	return &failure
}
