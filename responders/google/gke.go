package google

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// What nodemend writes on a host. The chart's admission policy lists the same.
const (
	faultLabel            = "cloud.google.com/fault-behavior"
	descriptionAnnotation = "cloud.google.com/fault-description"
	rebootLabel           = "cloud.google.com/perform-reboot"
	// reportAnnotation has the report's name, and the boot and physical host that it was about. GKE removes the
	// fault's label whatever comes of it, so only this shows later that the request arrived.
	reportAnnotation = "nodemend/report"
)

// What GKE writes.
const (
	statusLabel       = "cloud.google.com/report-and-replace-status"
	physicalHostLabel = "cloud.google.com/gce-topology-host"
	scheduledLabel    = "cloud.google.com/scheduled-maintenance-time"
	activeLabel       = "cloud.google.com/active-node-maintenance"
	spotLabel         = "cloud.google.com/gke-spot"
	terminationTaint  = "cloud.google.com/impending-node-termination"
	failedTaint       = "cloud.google.com/report-and-replace-failed"
)

const gkeAway = "kubernetes"

// gke is the provider for GKE. It is safe for concurrent use.
type gke struct {
	cluster  provider.Kubernetes
	enforces bool
	board    board

	mu sync.Mutex
	// lastHost has each node's host, also while its pod is evicted.
	lastHost map[string]string
}

// release is the numbers of a version such as v1.32.3-gke.1057001.
type release [4]int

var (
	reportsFrom = release{1, 32, 3, 1057001}
	// Before rebootsFrom, a host can stay tainted after its reboot.
	rebootsFrom = release{1, 37, 0, 3503000}
	// describesFrom is the first after which every release passes a description on, and removes it.
	describesFrom = release{1, 36, 0, 3251000}
)

const releaseFormat = "v%d.%d.%d-gke.%d"

func (r release) neededBy(host provider.Host, what string) error {
	var has release
	if _, err := fmt.Sscanf(host.KubeletVersion, releaseFormat, &has[0], &has[1], &has[2], &has[3]); err != nil {
		return refusal("take the section gke out", "the host %s is not GKE's: its kubelet is %.40q", host.Name, host.KubeletVersion)
	}
	if slices.Compare(has[:], r[:]) < 0 {
		return refusal("upgrade the node pool", "the host %s runs %s, and %s needs "+releaseFormat, host.Name, host.KubeletVersion, what, r[0], r[1], r[2], r[3])
	}
	return nil
}

func reportable(host provider.Host) error {
	if host.Labels[spotLabel] == "true" {
		return refusal("delete the VM, and GKE creates it anew", "%s is a Spot VM, whose host Google takes no report of", host.Name)
	}
	return reportsFrom.neededBy(host, "a report")
}

// hostName is the host that the incident knows. One that never answered is known only by its pod.
func (g *gke) hostName(ctx context.Context, req step.Request) (string, error) {
	if name := req.Incident.Identity.PhysicalHost; name != "" {
		return name, nil
	}
	hosts, err := g.cluster.WorkerHosts(ctx)
	if err == nil && hosts[req.Node] == "" {
		err = refusal("retry once its pod has one", "the host of %s is not known", req.Node)
	}
	return hosts[req.Node], err
}

func (g *gke) hostOf(ctx context.Context, req step.Request) (provider.Host, error) {
	name, err := g.hostName(ctx, req)
	if err != nil {
		return provider.Host{}, err
	}
	return g.cluster.Host(ctx, name)
}

// label is the one write, after a look at what else would go down with the host.
func (g *gke) label(ctx context.Context, req step.Request, host provider.Host, labels, annotations map[string]string, before step.Progress) step.Result {
	if err := g.cluster.MayDisrupt(ctx, req.Node, host.Name); err != nil {
		return provider.Failed(err, gkeAway, before)
	}
	key := slices.Collect(maps.Keys(labels))[0]
	err := g.cluster.Label(ctx, host, labels, annotations)
	result := done("the host %s has the label %s", host.Name, key)
	if err != nil {
		result = provider.Failed(err, gkeAway, afterWrite(err, before))
	}
	result.Evidence = []bus.Evidence{{Command: fmt.Sprintf("kubectl label node %s %s=%s", host.Name, key, labels[key]), Output: result.Summary}}
	return result
}

var rebootLabels = map[string]string{rebootLabel: "true"}

// reboot is the reboot method. GKE reboots the guest from inside, so this cannot reach a host that hangs.
func (g *gke) reboot(ctx context.Context, req step.Request) step.Result {
	host, err := g.hostOf(ctx, req)
	if err == nil {
		err = rebootsFrom.neededBy(host, "a reboot by label")
	}
	switch {
	case err != nil:
		return provider.Failed(err, gkeAway, step.NotYet)
	case !host.Ready: // the label would stay, and reboot it at some later time
		return step.Impossible("the host %s is not Ready, so GKE cannot reboot it", host.Name)
	case host.Labels[rebootLabel] != "":
		return done("GKE has been asked to reboot %s already", host.Name)
	}
	host.Version = "" // a second label changes nothing, and a conflict would cost the method its turn
	return g.label(ctx, req, host, rebootLabels, nil, step.NotYet)
}

// report sets the label that has GKE report the host. It is safe to repeat. Its memo is the host's UID,
// since a host that is made anew has lost the annotation.
func (g *gke) report(ctx context.Context, req step.Request) step.Result {
	uid, err := step.Recall[string](req)
	if err != nil {
		return step.Impossible("%v", err).WithProgress(req.Progress)
	}
	host, err := g.hostOf(ctx, req)
	switch {
	case errors.Is(err, provider.ErrNoHost) && req.Progress == step.Maybe:
		return done("the host is gone, so GKE may have the report")
	case err != nil:
		return provider.Failed(err, gkeAway, req.Progress)
	case markOf(host).name == req.Incident.Report || hasOpenReport(host):
		return done("GKE has a report of %s", host.Name)
	case uid == "":
		return step.Result{Verdict: step.Again, Memo: step.Memo(host.UID)}
	case uid != host.UID:
		return done("no report is sent, since GKE has made the host anew")
	}
	if err := reportable(host); err != nil {
		return provider.Failed(err, gkeAway, req.Progress)
	}
	labels, annotations := reportMarks(req, host)
	return g.label(ctx, req, host, labels, annotations, req.Progress)
}

func reportMarks(req step.Request, host provider.Host) (labels, annotations map[string]string) {
	annotations = map[string]string{reportAnnotation: strings.Join([]string{req.Incident.Report, host.BootID, host.Labels[physicalHostLabel]}, ",")}
	if describesFrom.neededBy(host, "") == nil {
		annotations[descriptionAnnotation] = describe(req)
	}
	return map[string]string{faultLabel: behaviorOf(categoryOf(req)).label}, annotations
}

// mark is the content of reportAnnotation.
type mark struct{ name, bootID, physicalHost string }

func markOf(host provider.Host) (m mark) {
	var rest string
	m.name, rest, _ = strings.Cut(host.Annotations[reportAnnotation], ",")
	m.bootID, m.physicalHost, _ = strings.Cut(rest, ",")
	return m
}

// isCurrent reports whether the host has neither booted nor moved since nodemend reported it.
func (m mark) isCurrent(host provider.Host) bool {
	return m.name != "" && m.bootID == host.BootID && m.physicalHost == host.Labels[physicalHostLabel]
}
