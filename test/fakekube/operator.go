//go:build e2e

package fakekube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
)

const (
	operatorPrefix = "slurm-operator: "
	nameLabel      = "nodeset.slinky.slurm.net/pod-hostname"
)

// reconcile plays the operator, the scheduler and each kubelet. Like them, it just tries again after an error.
func (c *Cluster) reconcile(ctx context.Context) {
	for tick := time.Tick(300 * time.Millisecond); ctx.Err() == nil; <-tick {
		for n := 1; n <= c.Workers; n++ {
			if err := c.moveOn(ctx, n); err != nil && ctx.Err() == nil {
				c.t.Logf("fakekube: %s: %v", Pod(n), err)
			}
		}
	}
}

// moveOn takes a worker one stage further.
func (c *Cluster) moveOn(ctx context.Context, n int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	pods := c.server.Admin.Of("pods", c.Namespace)
	pod, err := c.podOf(ctx, n)
	if err := errors.Join(err, c.keepPin(ctx, n, pod)); err != nil {
		return err
	}
	if pod == nil {
		return c.replacePod(ctx, n)
	}
	node, host := lab.Node(n), field(pod, "spec", "nodeName")
	switch {
	case host == "":
		return c.schedule(ctx, pod)
	case pod.GetDeletionTimestamp() != nil && c.stalled:
		return nil
	case pod.GetDeletionTimestamp() != nil:
		c.last[node] = pod.GetName() + " " + host
		return errors.Join(c.stopWorker(ctx, node, host), pods.Delete(ctx, pod.GetName(), *metav1.NewDeleteOptions(0)))
	case c.rebooting[host]: // a graceful shutdown ends the host's pods
		return pods.Delete(ctx, pod.GetName(), metav1.DeleteOptions{})
	case field(pod, "status", "phase") != "Running":
		return c.startWorker(ctx, node, pod.GetName(), host)
	}
	return c.operate(ctx, node, pod.GetName(), host)
}

func (c *Cluster) create(ctx context.Context, text string, subresources ...string) error {
	objects, err := tryParse(text)
	if err == nil {
		_, err = c.server.Admin.Of("pods", c.Namespace).Create(ctx, objects[0], metav1.CreateOptions{}, subresources...)
	}
	return err
}

func (c *Cluster) podsOn(ctx context.Context, host, selector string) (int, error) {
	pods, err := c.server.Admin.Of("pods", c.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + host, LabelSelector: selector})
	if err != nil {
		return 0, err
	}
	return len(pods.Items), nil
}

// schedule takes the first host that fits, and has no cordon and no worker.
func (c *Cluster) schedule(ctx context.Context, pod *unstructured.Unstructured) error {
	for n := 1; n <= c.Workers+c.Spares; n++ {
		host, errHost := c.server.Admin.Of("nodes", "").Get(ctx, c.Host(n), metav1.GetOptions{})
		if apierrors.IsNotFound(errHost) {
			continue
		}
		workers, errPods := c.podsOn(ctx, c.Host(n), "app.kubernetes.io/name=slurmd")
		if err := errors.Join(errHost, errPods); err != nil {
			return err
		}
		if !isCordoned(host) && workers == 0 && fits(pod, c.Host(n)) {
			return c.create(ctx, fmt.Sprintf("{apiVersion: v1, kind: Binding, metadata: {name: %s}, target: {name: %s}}", pod.GetName(), c.Host(n)), "binding")
		}
	}
	return c.patch(ctx, "pods", c.Namespace, pod.GetName(), `{"status": {"conditions": [{"type": "PodScheduled", "status": "False"}]}}`, "status")
}

func (c *Cluster) stopWorker(ctx context.Context, node, host string) error {
	err := errors.Join(c.preStop(node), c.command(c.script(), "stop", c.slurm.Dir, node))
	pods, errPods := c.podsOn(ctx, host, "!app.kubernetes.io/instance")
	rebooting := c.rebooting[host]
	c.Hardware.Change(Inside(host), func(n *fakenode.Node) {
		// The host mounts the volume once, for all its pods.
		maps.DeleteFunc(n.Mount(DataPath).Faults, func(_ fakenode.MountFault, lasting fakenode.Lasting) bool {
			return (lasting == fakenode.UntilRemount && pods == 1) || (lasting != fakenode.ForGood && rebooting)
		})
	})
	if rebooting {
		c.Hardware.Change(host, (*fakenode.Node).Reboot)
		c.rebooting[host], c.booted[host] = false, true
	}
	return errors.Join(err, errPods)
}

// startWorker brings the node up in service, which is the worst for a hold. In 1.2 the node keeps its
// state if the pod's name and host are the same.
func (c *Cluster) startWorker(ctx context.Context, node, pod, host string) error {
	verb := "start"
	if c.booted[host] {
		verb, c.booted[host] = "bounce", false
	}
	c.newPods[node]++
	err := c.command("env", "SLURM_LAB_BOOT_S=1", c.script(), verb, c.slurm.Dir, node)
	if c.Minor < 2 || c.last[node] != pod+" "+host {
		err = errors.Join(err, c.update(node, "State=IDLE"))
	}
	return errors.Join(err, c.setReady(ctx, c.Namespace, pod, time.Now()))
}

// operate decides who owns a drain.
func (c *Cluster) operate(ctx context.Context, node, pod, hostName string) error {
	host, errHost := c.server.Admin.Of("nodes", "").Get(ctx, hostName, metav1.GetOptions{})
	out, errNode := c.slurm.Command("sinfo", "-h", "-N", "-n", node, "-O", "StateComplete:|,Reason:0").Output()
	if err := errors.Join(errHost, errNode); err != nil {
		return err
	}
	state, reason, _ := strings.Cut(strings.TrimSpace(string(out)), "|")
	is := func(flag string) bool { return strings.Contains(strings.ToUpper(state), flag) }
	drain := func(why string) error {
		if is("DRAIN") && reason == operatorPrefix+why {
			return nil
		}
		return c.update(node, "State=DRAIN", "Reason="+operatorPrefix+why)
	}
	switch busy := slices.ContainsFunc([]string{"ALLOCATED", "MIXED", "COMPLETING"}, is); {
	case c.rolling[node] && busy:
		return drain("Pod is pending an update")
	case c.rolling[node]:
		c.rolling[node] = false
		return c.server.Admin.Of("pods", c.Namespace).Delete(ctx, pod, metav1.DeleteOptions{})
	case (is("DRAIN") || is("DOWN")) && !strings.HasPrefix(reason, operatorPrefix):
	case isCordoned(host) && is("DRAIN") && c.Minor >= 2: // it keeps the reason that is there
	case isCordoned(host):
		return drain(cmp.Or(host.GetAnnotations()["nodeset.slinky.slurm.net/node-cordon-reason"], "Node ("+hostName+") was cordoned"))
	case is("DRAIN"):
		return c.update(node, "State=UNDRAIN")
	}
	return nil
}

func (c *Cluster) script() string { return filepath.Join(c.slurm.Dir, "slurm-lab") }

func (c *Cluster) update(node string, changes ...string) error {
	return c.command(append([]string{"scontrol", "update", "NodeName=" + node}, changes...)...)
}

func (c *Cluster) command(argv ...string) error {
	if out, err := c.slurm.Command(argv...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(argv, " "), err, out)
	}
	return nil
}
