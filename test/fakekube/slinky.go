//go:build e2e

package fakekube

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// Slinky is a release of the operator, and how its NodeSet is set up. The zero value is 1.0, as in GKE's guide.
type Slinky struct {
	// Minor is 1 for the release 1.1.
	Minor int
	// DaemonSet needs 1.1, and PinToNode 1.2.
	DaemonSet, PinToNode bool
}

// Conf is what the release puts into slurm.conf about a node that is DOWN.
func (s Slinky) Conf() []string {
	if s.Minor < 2 {
		return []string{"ReturnToService=2"}
	}
	return nil
}

func (s *Server) slinky(resource, namespace string) dynamic.ResourceInterface {
	return s.Admin.Resource(schema.GroupVersionResource{Group: "slinky.slurm.net", Version: "v1beta1", Resource: resource}).Namespace(namespace)
}

// defineSlinky takes any field, since the tests of all releases share the server. The fake operator reads only those of its release.
func (s *Server) defineSlinky(t testing.TB) {
	t.Helper()
	for _, kind := range []string{"NodeSet", "Controller", "Token"} {
		plural := strings.ToLower(kind) + "s"
		s.Create(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.slinky.slurm.net},
			spec: {group: slinky.slurm.net, scope: Namespaced, names: {kind: %s, plural: %[1]s}, versions: [{name: v1beta1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, plural, kind))
		site.Eventually(t, plural+" are served", func() bool {
			_, err := s.slinky(plural, "").List(t.Context(), metav1.ListOptions{})
			return err == nil
		})
	}
}

// IssueTokens writes the Secret of each Token that names the signing key by a field of this release.
func (s *Server) IssueTokens(t testing.TB, release Slinky, namespace string) {
	t.Helper()
	tokens, err := s.slinky("tokens", namespace).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	for _, token := range tokens.Items {
		ref := "jwtHs256KeyRef"
		if release.Minor > 0 && field(&token, "spec", "jwtKeyRef", "name") != "" {
			ref = "jwtKeyRef"
		}
		if s.hasKey(t.Context(), namespace, field(&token, "spec", ref, "name"), field(&token, "spec", ref, "key")) {
			s.Create(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {%s: a.b.c}}",
				field(&token, "spec", "secretRef", "name"), namespace, field(&token, "spec", "secretRef", "key")))
		}
	}
}

func (s *Server) hasKey(ctx context.Context, namespace, name, key string) bool {
	secret, err := s.Admin.Of("secrets", namespace).Get(ctx, name, metav1.GetOptions{})
	return err == nil && (key == "" || field(secret, "data", key) != "")
}

func (c *Cluster) createNodeSet() {
	c.server.Create(c.t, fmt.Sprintf("{apiVersion: slinky.slurm.net/v1beta1, kind: NodeSet, metadata: {name: slinky, namespace: %s}, spec: {pinToNode: %t}}", c.Namespace, c.PinToNode))
}

// workerText is the nth worker's next pod. In DaemonSet mode each has a new name, and its host is the nth.
func (c *Cluster) workerText(n int, host string) string {
	name, tie := Pod(n), c.pins[n]
	labels := "app.kubernetes.io/name: slurmd, " + nameLabel + ": " + lab.Node(n)
	if c.DaemonSet {
		name, tie = fmt.Sprintf("slurm-worker-slinky-%dx%d", n, c.newPods[lab.Node(n)]), c.Host(n)
		labels += ", nodeset.slinky.slurm.net/scaling-mode: DaemonSet"
	} else if c.Minor > 0 {
		labels += ", nodeset.slinky.slurm.net/scaling-mode: StatefulSet"
	}
	text := fmt.Sprintf(podText, name, c.Namespace, labels, host, "slurmd")
	if tie == "" {
		return text
	}
	return strings.Replace(text, "spec: {", `spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
		{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [`+tie+`]}]}]}}}, `, 1)
}

// fits reports whether the pod's affinity allows the host.
func fits(pod *unstructured.Unstructured, host string) bool {
	affinity, tied, _ := unstructured.NestedMap(pod.Object, "spec", "affinity")
	return !tied || strings.Contains(fmt.Sprint(affinity), "["+host+"]")
}

// keepPin pins a running pod to its host, and drops the pin while that is cordoned.
func (c *Cluster) keepPin(ctx context.Context, n int, pod *unstructured.Unstructured) error {
	if c.PinToNode && pod != nil && field(pod, "status", "phase") == "Running" && pod.GetDeletionTimestamp() == nil {
		c.pins[n] = field(pod, "spec", "nodeName")
	}
	if c.pins[n] == "" {
		return nil
	}
	cordoned, err := c.cordoned(ctx, c.pins[n])
	if cordoned {
		delete(c.pins, n)
	}
	return err
}

func (c *Cluster) cordoned(ctx context.Context, name string) (bool, error) {
	host, err := c.server.Admin.Of("nodes", "").Get(ctx, name, metav1.GetOptions{})
	return err == nil && isCordoned(host), err
}

// replacePod makes none for a cordoned host in DaemonSet mode.
func (c *Cluster) replacePod(ctx context.Context, n int) error {
	if cordoned, err := c.cordoned(ctx, c.Host(n)); c.DaemonSet && (cordoned || err != nil) {
		return err
	}
	return c.create(ctx, c.workerText(n, ""))
}

// preStop is the pod's hook. Before 1.2 it also deletes the node, which Slurm refuses only once that shows
// RESERVED. A lab's node cannot be deleted, so it loses just its reservation.
func (c *Cluster) preStop(node string) error {
	if c.Minor >= 2 {
		return c.update(node, "State=DOWN", "Reason="+operatorPrefix+"Pod is terminating")
	}
	if state, err := c.slurm.Command("sinfo", "-h", "-n", node, "-O", "StateComplete:0").Output(); err == nil && !strings.Contains(strings.ToUpper(string(state)), "RESERVED") {
		c.deleted[node]++
		_ = c.command("scontrol", "delete", "ReservationName=nodemend-"+node) // there may be none
	}
	return c.update(node, "State=DOWN", "Reason=Pod is terminating")
}

// Deletions counts how often a pod's hook has deleted the nth worker's node.
func (c *Cluster) Deletions(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deleted[lab.Node(n)]
}

// podOf gives the nth worker's pod, or nil.
func (c *Cluster) podOf(ctx context.Context, n int) (*unstructured.Unstructured, error) {
	pods, err := c.server.Admin.Of("pods", c.Namespace).List(ctx, metav1.ListOptions{LabelSelector: nameLabel + "=" + lab.Node(n)})
	if err != nil || len(pods.Items) == 0 {
		return nil, err
	}
	return &pods.Items[0], nil
}

// HostOf gives the host of the nth worker's pod, or "".
func (c *Cluster) HostOf(n int) string {
	c.t.Helper()
	pod, err := c.podOf(c.t.Context(), n)
	must(c.t, err)
	if pod == nil {
		return ""
	}
	return field(pod, "spec", "nodeName")
}
