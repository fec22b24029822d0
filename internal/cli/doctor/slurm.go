package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func (x *exam) poll(ctx context.Context) (cluster.Snapshot, error) {
	if x.parts.slurmErr != nil {
		return cluster.Snapshot{}, x.parts.slurmErr
	}
	began := time.Now()
	snapshot, err := x.parts.responders.Slurm.Poll(ctx)
	snapshot.Began = began
	return snapshot, err
}

func (x *exam) readSetup(ctx context.Context) (cluster.Setup, error) {
	if x.parts.slurmErr != nil {
		return cluster.Setup{}, x.parts.slurmErr
	}
	return x.parts.slurm.Setup(ctx)
}

func (x *exam) usesREST() bool { return x.config.Slurm.REST != nil }

func (x *exam) slurmFailed(err error) findings {
	switch {
	case x.parts.slurmErr != nil:
		return failedWith(err, "correct the section slurm")
	case x.usesREST():
		return failedWith(err, "check that slurmrestd and slurmctld run, and slurm.rest.url and the token in slurm.rest.token_file"+moreTime)
	case errors.Is(err, exec.ErrNotFound):
		problem, fix, _ := strings.Cut(err.Error(), "; ")
		return failed(problem, fix)
	}
	return failedWith(err, "make scontrol ping work for "+x.user+": check slurmctld, munge and SLURM_CONF"+moreTime)
}

func (x *exam) checkSlurm(ctx context.Context) findings {
	snapshot, err := x.snapshot()
	if err == nil && len(snapshot.Nodes) > 0 {
		// These take other programs than the poll, and every action needs them.
		one := []string{snapshot.Nodes[0].Name}
		if _, err = x.parts.slurm.Look(ctx, one); err == nil {
			_, err = x.parts.slurm.Jobs(ctx, one)
		}
	}
	if err != nil {
		return x.slurmFailed(err)
	}
	who := "slurmrestd"
	if setup, _ := x.setup(); !x.usesREST() { // the release is only for show
		who = strings.TrimSpace("Slurm " + setup.Release)
	}
	return passed("%s shows %s, %d in service", who, text.Count(len(snapshot.Nodes), "node"), len(namesOf(snapshot.Nodes, cluster.Node.Available)))
}

func namesOf(nodes []cluster.Node, keep func(cluster.Node) bool) (names []string) {
	for _, n := range nodes {
		if keep(n) {
			names = append(names, n.Name)
		}
	}
	return names
}

// hostlist is cut short if it is long.
func hostlist(names []string) string {
	const longest = 80
	list := cluster.Compress(names)
	if len(list) <= longest {
		return list
	}
	return text.Count(len(names), "node") + ", " + text.Line(list, longest)
}

func (x *exam) checkRights(ctx context.Context) findings {
	if _, err := x.snapshot(); err != nil {
		return skipped(string(noSlurm))
	}
	switch err := x.parts.slurm.CheckRights(ctx); {
	case errors.Is(err, cluster.ErrDenied) && x.usesREST():
		return failedWith(err, "put a token of root, of SlurmUser or of a user with AdminLevel=Administrator into slurm.rest.token_file")
	case errors.Is(err, cluster.ErrDenied):
		return failedWith(err, "run nodemend as root or as SlurmUser, or: sacctmgr modify user "+x.user+" set AdminLevel=Administrator")
	case err != nil:
		return x.slurmFailed(err)
	case x.usesREST():
		return passed("the token's user may change nodes")
	}
	return passed("%s may change nodes", x.user)
}

func (x *exam) rebootsBy(method string) bool {
	p, _ := x.policy() // without a policy, a reboot is likely to be wanted
	return slices.Contains(x.config.RebootMethods, method) && (p.Policy == nil || p.uses(step.Reboot))
}

// checkReboot is about Slurm's method. The others have checks of their own.
func (x *exam) checkReboot(context.Context) findings {
	if !x.rebootsBy(executor.RebootBySlurm) {
		return skipped("nothing is rebooted through Slurm, so RebootProgram is not needed")
	}
	var found findings
	switch setup, err := x.setup(); {
	case err != nil:
		return skipped(string(noSlurm))
	case x.usesREST():
		found = failed("slurmrestd cannot reboot a node", "set reboot.method to node, a cloud or a command, or set slurm.backend: cli")
	case setup.RebootProgram == "":
		found = failed("slurm.conf has no RebootProgram, so Slurm cannot reboot a node",
			"set RebootProgram=/usr/sbin/reboot in slurm.conf and run scontrol reconfigure, or set reboot.method to node, a cloud or a command")
	default:
		return passed("RebootProgram is %s", setup.RebootProgram)
	}
	if others := slices.DeleteFunc(slices.Clone(x.config.RebootMethods), func(m string) bool { return m == executor.RebootBySlurm }); len(others) > 0 {
		return warned(found[0].Summary+"; that leaves "+strings.Join(others, ", "), found[0].Fix)
	}
	return found
}

func (x *exam) checkResumeTimeout(context.Context) findings {
	snapshot, err := x.snapshot()
	resumeTimeout, rebootTimeout := snapshot.ResumeTimeout, x.config.RebootTimeout
	switch {
	case x.usesREST() || !x.rebootsBy(executor.RebootBySlurm):
		return skipped("it matters only to a reboot through Slurm")
	case err != nil:
		return skipped(string(noSlurm))
	case resumeTimeout < rebootTimeout:
		return warned(
			fmt.Sprintf("ResumeTimeout is %s and reboot.timeout %s: Slurm sets a node down that boots for longer, and only nodemend's reservation keeps jobs off it",
				text.Duration(resumeTimeout), text.Duration(rebootTimeout)),
			fmt.Sprintf("set ResumeTimeout=%.0f in slurm.conf, and run scontrol reconfigure", rebootTimeout.Seconds()))
	}
	return passed("ResumeTimeout is %s, which covers reboot.timeout of %s", text.Duration(resumeTimeout), text.Duration(rebootTimeout))
}

func (x *exam) checkRequeue(context.Context) findings {
	p, _ := x.policy()
	switch setup, err := x.setup(); {
	case p.Policy != nil && !p.Requeues():
		return skipped("no playbook requeues a job")
	case err != nil:
		return skipped(string(noSlurm))
	case setup.CannotRequeue != nil:
		why, fix, _ := strings.Cut(setup.CannotRequeue.Error(), ": ")
		return warned(why+", so a job that the policy would requeue runs on, on its faulty node", fix)
	case setup.TruncatesOutput:
		return warned("a job that is restarted overwrites the output of its last run", "set JobFileAppend=1 in slurm.conf, and run scontrol reconfigure")
	}
	return passed("the backend can requeue a job")
}

func (x *exam) checkPowerSaving(context.Context) findings {
	snapshot, err := x.snapshot()
	setup, setupErr := x.setup()
	exposed := namesOf(snapshot.Nodes, func(n cluster.Node) bool { return n.Suspendable })
	confHidden := x.usesREST() && setup.Release == ""
	switch {
	case err != nil || setupErr != nil:
		return skipped(string(noSlurm))
	case confHidden && len(exposed) == 0:
		return skipped("slurmrestd does not show slurm.conf before v0.0.45; if that has a SuspendTime, it needs SuspendExcStates=DRAIN,DOWN")
	case confHidden:
		return warned("power saving may shut "+hostlist(exposed)+" down while drained, and slurmrestd can neither tell nor prevent it",
			"make sure that slurm.conf has SuspendExcStates=DRAIN,DOWN")
	case len(exposed) == 0:
		return passed("it shuts no drained node down")
	case setup.CannotExempt != nil:
		why, fix, _ := strings.Cut(setup.CannotExempt.Error(), ": ")
		return failed("it would shut "+hostlist(exposed)+" down in the middle of a repair, and "+why, fix)
	}
	return passed("it applies to %s, and nodemend exempts each that it holds", text.Count(len(exposed), "node"))
}
