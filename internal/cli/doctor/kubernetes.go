package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func (x *exam) checkKubernetes(ctx context.Context) findings {
	const reach = "check kubernetes.kubeconfig or the pod's service account, and the network's way to the API server"
	if x.parts.kubeErr != nil {
		return failedWith(x.parts.kubeErr, reach)
	} else if x.parts.kube == nil {
		return skipped("it is not configured")
	}
	always, toEnforce, err := x.parts.kube.DeniedRights(ctx, slices.Contains(x.config.RebootMethods, executor.RebootByKubernetes))
	if err != nil {
		return failedWith(err, reach)
	}
	if x.config.Enforce {
		always = append(always, toEnforce...)
		toEnforce = nil
	}
	if len(always) > 0 {
		return failed("nodemend may not "+strings.Join(always, ", "), "grant that to its service account, as the Helm chart does for its mode and slurm.namespace")
	}
	hosts, err := x.parts.kube.WorkerHosts(ctx)
	if err != nil {
		return failedWith(err, reach)
	}
	snapshot, err := x.snapshot()
	podless := namesOf(snapshot.Nodes, func(n cluster.Node) bool { return hosts[n.Name] == "" && !n.Off && !n.NotResponding })
	const selector = "check kubernetes.namespace and kubernetes.workers"
	if len(hosts) == 0 || (err == nil && !slices.ContainsFunc(snapshot.Nodes, func(n cluster.Node) bool { return hosts[n.Name] != "" })) {
		return failed("no pod is a node of Slurm's", selector)
	}
	found := passed("the API server shows %s", text.Count(len(hosts), "worker pod"))
	if len(toEnforce) > 0 {
		found = append(found, warned("enforce will also need to "+strings.Join(toEnforce, ", "), "the Helm chart grants that with mode: enforce")...)
	}
	if len(podless) > 0 {
		found = append(found, warned(hostlist(podless)+" has no pod", "if these nodes are in Kubernetes, "+selector)...)
	}
	for _, warning := range snapshot.Warnings {
		found = append(found, warned(warning, "nodemend status shows this too, until it is put right")...)
	}
	return append(found, x.checkPods(ctx, podless, len(toEnforce) == 0 && x.rebootsBy(executor.RebootByKubernetes))...)
}

// checkPods tries an exec in a few workers, where the mounts are, and the way to reboot their hosts.
func (x *exam) checkPods(ctx context.Context, podless []string, reboots bool) findings {
	names, err := x.chosenNodes()
	if err != nil {
		return skipped("no pod was tried: " + err.Error())
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(podless, name) })
	if len(names) == 0 {
		return skipped("no pod was tried, since the chosen nodes have none")
	}
	p, _ := x.policy() // its own check tells of an error
	var amiss alike
	for _, v := range visitEach(names, func(node string) executor.Readiness {
		var steps []string
		if p.uses(step.CheckStorage) && p.Checks().Storage.On(node) {
			steps = []string{step.CheckStorage}
		}
		return executor.AskReadiness(ctx, x.parts.kube.Mounts, node, steps)
	}) {
		if v.Error != "" {
			amiss.add(v.node, failed("nothing can run in its pod: "+plainly(v.Error), "make kubectl exec work there for nodemend's service account; the image needs sh and timeout"))
		}
		for _, lack := range v.Lacks {
			amiss.add(v.node, failed("its pod has no "+text.Line(lack.Program, maxNodeWords), "add it to the image, or "+without(lack.Steps)))
		}
		if reboots {
			if err := x.parts.responders.Hosts.CheckReboot(ctx, v.node); err != nil {
				amiss.add(v.node, failedWith(err, "reboot.method: kubernetes needs the chart's agent on the host, as kubernetes.agents picks it, and no other worker or slurmctld there"))
			}
		}
	}
	return amiss.findings().or(passed("programs run in the pods of %s", hostlist(names)))
}
