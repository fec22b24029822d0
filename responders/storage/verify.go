package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
)

// The bounds of VerifyOptions.Timeout.
const (
	DefaultTimeout = 5 * time.Minute
	MaxTimeout     = time.Hour
)

// CleanUpLimit is how long the removal of the files may go on after the timeout or an interrupt.
const CleanUpLimit = time.Minute

// maxAtOnce bounds the connections.
const maxAtOnce = 32

// Site is what is verified, and the ways to it.
type Site struct {
	Storage step.Storage
	Slurm   cluster.Scheduler
	// Probe runs a probe on a worker or a login node. With Pods it is not used.
	Probe step.Func
	// Pods is nil unless Slurm runs on Kubernetes.
	Pods Pods
}

// Pods is what is needed of Kubernetes.
type Pods interface {
	Claims(ctx context.Context) ([]step.VolumeClaim, error)
	LoginPods(ctx context.Context) ([]string, error)
	Host(ctx context.Context, name string) (probe.Host, error)
}

// VerifyOptions is the command's flags.
type VerifyOptions struct {
	// Nodes is a hostlist of workers; empty for all that are up.
	Nodes   string        `json:"nodes,omitempty"`
	NoSrun  bool          `json:"no_srun,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
}

// Check finds the mistakes that show without a look at the cluster.
func (o VerifyOptions) Check() error {
	if o.Timeout < time.Second || o.Timeout > MaxTimeout {
		return fmt.Errorf("--timeout must be from 1s to %s", MaxTimeout)
	}
	if _, err := cluster.Expand(o.Nodes); o.Nodes != "" && err != nil {
		return fmt.Errorf("--nodes: %w", err)
	}
	return nil
}

type verification struct {
	Site
	workers []cluster.Node
	report  Report
}

// Verify is `nodemend storage verify`: it proves that the shared storage works for the whole cluster.
// It opens no incident and changes no node. It returns an error only if it could not begin.
func Verify(ctx context.Context, site Site, o VerifyOptions) (Report, error) {
	if err := o.Check(); err != nil {
		return Report{}, err
	}
	if len(site.Storage.Mounts) == 0 {
		return Report{}, errors.New("there is nothing to verify: list the filesystems under storage.mounts in the policy's checks.yaml")
	}
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	r := &verification{Site: site}
	if err := r.findWorkers(ctx, o.Nodes); err != nil {
		return Report{}, err
	}
	if r.Pods != nil {
		r.checkClaims(ctx)
		r.usePods(ctx)
	} else if len(r.Storage.LoginNodes) == 0 {
		r.report.note("No login node was checked, since checks.yaml has no storage.login_nodes.")
	}
	for _, m := range r.Storage.Mounts {
		logins, workers := r.clientsOf(m)
		if len(logins)+len(workers) == 0 {
			r.report.add(CheckWorker, m.Path, "", step.Resultf(step.Unknown, "none of the nodes that were asked has this mount"))
			continue
		}
		soundLogins := r.each(ctx, CheckLogin, m, logins, step.Mounts, nil)
		soundWorkers := r.each(ctx, CheckWorker, m, workers, step.Mounts, nil)
		if !o.NoSrun && len(workers) > 0 {
			r.checkThroughSrun(ctx, m, soundWorkers)
		}
		if m.ReadOnly || m.SkipWrite {
			r.report.note("No file was written to %s, as checks.yaml says.", m.Path)
		} else {
			r.shareFile(ctx, m, slices.Concat(soundLogins, soundWorkers))
		}
	}
	return r.report.concluded(), nil
}

// findWorkers asks a node that was named even if it is down.
func (r *verification) findWorkers(ctx context.Context, hostlist string) error {
	snapshot, err := r.Slurm.Poll(ctx)
	if err != nil {
		r.report.add(CheckWorker, "", "", step.Resultf(step.Unknown, "Slurm did not list its nodes: %v", err))
		return nil
	}
	named, _ := cluster.Expand(hostlist) // VerifyOptions.Check has read it
	unseen := map[string]bool{}
	for _, name := range named {
		unseen[name] = true
	}
	var away []string
	for _, n := range snapshot.Nodes {
		switch {
		case hostlist != "" && !unseen[n.Name]:
		case hostlist == "" && (n.Off || n.NotResponding || n.Down):
			away = append(away, n.Name)
		default:
			r.workers = append(r.workers, n)
			delete(unseen, n.Name)
		}
	}
	if unknown := slices.DeleteFunc(named, func(name string) bool { return !unseen[name] }); hostlist != "" && len(unknown) > 0 {
		return fmt.Errorf("--nodes: Slurm does not know %.200s", cluster.Compress(unknown))
	}
	slices.SortFunc(r.workers, func(a, b cluster.Node) int { return cluster.CompareNames(a.Name, b.Name) })
	if len(away) > 0 {
		r.report.note("Left out, since Slurm shows them down or powered off: %s.", cluster.Compress(away))
	}
	if len(r.workers) == 0 {
		r.report.add(CheckWorker, "", "", step.Resultf(step.Unknown, "no worker is up"))
	}
	return nil
}

func (r *verification) clientsOf(m step.Mount) (logins, workers []string) {
	if !m.WorkersOnly {
		logins = r.Storage.LoginNodes
	}
	for _, n := range r.workers {
		if m.On(n.Name) && !slices.Contains(r.Storage.LoginNodes, n.Name) {
			workers = append(workers, n.Name)
		}
	}
	return logins, workers
}

// each runs one probe of a mount on each of the clients, adds the rows, and gives those that pass.
func (r *verification) each(ctx context.Context, check string, m step.Mount, clients []string, stepName string, with map[string]string) (passed []string) {
	if with == nil {
		with = map[string]string{}
	}
	with[step.Mountpoint] = m.Path
	results := make([]step.Result, len(clients))
	var group errgroup.Group
	group.SetLimit(maxAtOnce)
	for i, name := range clients {
		group.Go(func() error {
			results[i] = inTime(ctx, func() step.Result {
				return r.Probe(ctx, step.Request{Step: stepName, Node: name, With: with, Now: time.Now(), Checks: &step.Checks{Storage: r.Storage}})
			})
			return nil
		})
	}
	_ = group.Wait() // the results hold the errors
	for i, name := range clients {
		r.report.add(check, m.Path, name, results[i])
		if results[i].Verdict == step.Pass {
			passed = append(passed, name)
		}
	}
	return passed
}

// inTime does not blame a node for the end of ctx.
func inTime(ctx context.Context, look func() step.Result) step.Result {
	if ctx.Err() == nil {
		if result := look(); ctx.Err() == nil || result.Verdict != step.Unknown {
			return result
		}
	}
	return step.Resultf(step.Unknown, "no answer before --timeout or an interrupt")
}

// shareFile leaves out the clients whose mount has failed, which have their row already.
func (r *verification) shareFile(ctx context.Context, m step.Mount, clients []string) {
	if len(clients) < 2 {
		r.report.add(CheckRead, m.Path, "", step.Resultf(step.Unknown, "not tried, since it takes two clients whose mount passes"))
		return
	}
	id := strings.ToLower(rand.Text())
	do := func(ctx context.Context, check, verb string, clients []string) bool {
		return len(r.each(ctx, check, m, clients, probe.MountFile, map[string]string{probe.FileID: id, probe.FileVerb: verb})) > 0
	}
	tried := ctx.Err() == nil
	if do(ctx, CheckWrite, probe.PutFile, clients[:1]) {
		do(ctx, CheckRead, probe.GetFile, clients[1:])
	}
	// A write whose answer was lost may have left the file too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), CleanUpLimit)
	defer cancel()
	if tried && !do(ctx, CheckRemove, probe.DropFile, clients[:1]) {
		r.report.note("%s may be left in %s.", probe.MountFileName(id), m.Folder())
	}
}
