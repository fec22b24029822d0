// Package storage checks shared filesystems. It tells a client's fault from the filesystem's, and
// carries out `nodemend storage verify`.
package storage

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

const eventFilesystemFails = "FilesystemUnhealthy"

// Checker judges mounts by what several clients see. It keeps no state.
type Checker struct {
	// Mounts checks the mounts of one node or login node.
	Mounts step.Func
	// OneByOne asks the clients in order and not at once, so that a simulation is repeatable.
	OneByOne bool
}

// Check checks a node's mounts, or one filesystem from several of its clients.
func (k Checker) Check(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[storageMemo](req)
	switch {
	case err != nil:
		return step.Impossible("%v", err)
	case req.Node != "":
		return k.checkClient(ctx, req, memo)
	case req.Incident.Scope != bus.ScopeFilesystem:
		return step.Impossible("it checks a node or a filesystem, and not a %s", req.Incident.Scope)
	}
	return k.checkFilesystem(ctx, req, memo)
}

// checkClient fails if a mount does. One client cannot tell its own fault from a server's, so others are then asked.
func (k Checker) checkClient(ctx context.Context, req step.Request, memo storageMemo) step.Result {
	if len(memo.Clients) == 0 {
		if refusal := refuseClient(req); refusal != nil {
			return *refusal
		}
		memo.Clients = []*client{{Name: req.Node}}
	}
	r, own := k.askClients(ctx, req, &memo), memo.Clients[0]
	switch {
	case r.Verdict == step.Again:
		return r
	case own.Verdict != step.Fail || len(own.Faults) == 0:
		r.Verdict, r.Summary, r.Permanent, r.Unreachable = own.Verdict, own.Summary, own.Permanent, own.Unreachable
		r.Memo = step.Memo(storageMemo{})
		return r
	case memo.Path == "":
		shared := slices.IndexFunc(own.Faults, func(f step.MountFault) bool { return f.Shared })
		memo.Path = own.Faults[max(shared, 0)].Path
		if mount, _ := mountAt(req, memo.Path); shared < 0 {
			memo.add(req.Members, mount)
		}
		return step.Result{Verdict: step.Again, Summary: own.Summary, Evidence: r.Evidence, Memo: step.Memo(memo)}
	}
	mount, _ := mountAt(req, memo.Path)
	t := tallyClients(memo.Clients, memo.Path)
	fault := step.MountFault{Path: memo.Path}
	switch {
	case t.filesystemToBlame():
		fault.Shared, r.Summary = true, fmt.Sprintf("the filesystem is to blame: %s", t)
	case len(t.passed) == 0 && len(mount.Nodes) != 1:
		why := "none is up"
		if len(t.unknown) > 0 {
			why = t.unknown[0].Name + ": " + t.unknown[0].Summary
		}
		r.Verdict, r.Memo = step.Unknown, step.Memo(storageMemo{})
		r.Summary = fmt.Sprintf("%s; no other client can say whose fault that is (%s)", own.Summary, why)
		return r
	case len(t.passed) == 0:
		r.Summary = own.Summary + "; it has no other client to compare with"
	default:
		r.Summary = fmt.Sprintf("%s; this client is to blame, since it passes on %s", own.Summary, namesOf(t.passed))
	}
	r.Verdict, r.MountFaults = step.Fail, []step.MountFault{fault}
	event := clientFails(req, memo.Path, r.Summary)
	if req.With[step.Returning] != "" {
		r.Events = append(r.Events, event)
	}
	if fault.Shared {
		event.Name, event.Node = eventFilesystemFails, ""
		r.Events = append(r.Events, event)
	}
	return r
}

// Sweep looks at a node that has no incident, and raises an event for each mount that fails.
func (k Checker) Sweep(ctx context.Context, req step.Request) step.Result {
	r := k.Mounts(ctx, req)
	for _, fault := range r.MountFaults {
		r.Events = append(r.Events, clientFails(req, fault.Path, r.Summary))
	}
	return r
}

// clientFails is the event for a mount that fails on the request's node.
func clientFails(req step.Request, path, summary string) bus.Event {
	return bus.Event{
		At: req.Now, Name: step.EventStorageUnhealthy, Status: bus.Firing, Node: req.Node,
		Labels: map[string]string{step.Mountpoint: path}, Summary: summary,
	}
}

// refuseClient refuses a mount that checks.yaml does not list, which would otherwise pass unchecked.
func refuseClient(req step.Request) *step.Result {
	for _, f := range req.Incident.Faults {
		path := f.Labels[step.Mountpoint]
		if mount, known := mountAt(req, path); f.Issue == req.Incident.Issue && path != "" && req.With[step.Returning] == "" && (!known || !mount.On(req.Node)) {
			return new(step.Impossible("%.100q is not among this node's storage.mounts in checks.yaml", path))
		}
	}
	if !req.Checks.Storage.On(req.Node) {
		return new(step.Impossible("checks.yaml has no storage.mounts for this node"))
	}
	return nil
}

// checkFilesystem passes unless the filesystem is to blame. One or two clients that fail get incidents of their own.
func (k Checker) checkFilesystem(ctx context.Context, req step.Request, memo storageMemo) step.Result {
	path, onLogin := req.Incident.Filesystem, req.With["on"] == "login"
	if len(memo.Clients) == 0 {
		mount, known := mountAt(req, path)
		memo.Path = path
		if onLogin {
			memo.add(req.Checks.Storage.LoginNodes, step.Mount{})
		} else {
			memo.add(req.Members, mount)
		}
		switch {
		case !known:
			return step.Impossible("%.100q is not among storage.mounts in checks.yaml", path)
		case len(memo.Clients) == 0 && onLogin:
			return step.Impossible("the alert names no node of Slurm's, and checks.yaml has no storage.login_nodes")
		case len(memo.Clients) == 0:
			return step.Resultf(step.Unknown, "no node that has %s is up", path)
		}
	}
	r := k.askClients(ctx, req, &memo)
	if r.Verdict == step.Again {
		return r
	}
	r.Memo = step.Memo(storageMemo{})
	switch t := tallyClients(memo.Clients, path); {
	case t.filesystemToBlame() || (onLogin && len(t.failed) > 0):
		r.Verdict, r.Summary = step.Fail, t.String()
	case len(t.unknown) > 0 && (onLogin || len(t.passed) <= len(t.failed)):
		r.Verdict, r.Summary, r.Permanent = step.Unknown, t.unknown[0].Name+": "+t.unknown[0].Summary, t.unknown[0].Permanent
	case len(t.failed) > 0:
		r.Verdict, r.Summary = step.Pass, fmt.Sprintf("%s passes on all but %s", path, namesOf(t.failed))
	default:
		r.Verdict, r.Summary = step.Pass, fmt.Sprintf("%s passes on %s", path, namesOf(t.passed))
	}
	return r
}

func mountAt(req step.Request, path string) (step.Mount, bool) {
	mounts := req.Checks.Storage.Mounts
	if i := slices.IndexFunc(mounts, func(m step.Mount) bool { return m.Path == path }); i >= 0 {
		return mounts[i], true
	}
	return step.Mount{}, false
}
