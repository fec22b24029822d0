package fakegoogle

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/nodemend/nodemend/test/providers"
)

// GKE's labels, and a release that has all of them.
const (
	FaultLabel  = "cloud.google.com/fault-behavior"
	RebootLabel = "cloud.google.com/perform-reboot"
	StatusLabel = "cloud.google.com/report-and-replace-status"
	HostLabel   = "cloud.google.com/gce-topology-host"
	Release     = "v1.37.1-gke.1000"
)

// The one worker of a [GKE], and its host.
const (
	Worker     = "gpu-1"
	WorkerHost = "gke-gpu-1"
)

// Host is the worker's node in Kubernetes.
type Host struct {
	UID, BootID, Release string
	Ready, Gone          bool
	// Evicted leaves the worker with no pod.
	Evicted             bool
	Labels, Annotations map[string]string
}

// GKE is an API server for quick tests, in which the test plays GKE. test/kubernetes does that on a real one.
type GKE struct {
	providers.Garbler
	// Around, if set before the first request, wraps each write.
	Around func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc)

	kubeconfig string

	mu      sync.Mutex
	host    Host
	version int
}

// StartGKE serves until the test ends.
func StartGKE(t testing.TB) *GKE {
	t.Helper()
	g := &GKE{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), host: Host{
		UID: "first", BootID: "first", Release: Release, Ready: true, Labels: map[string]string{HostLabel: "old"}, Annotations: map[string]string{},
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/nodes/"+WorkerHost, g.get)
	mux.HandleFunc("GET /api/v1/nodes", g.list)
	mux.HandleFunc("GET /api/v1/namespaces/slurm/pods", g.listPods)
	mux.HandleFunc("PATCH /api/v1/nodes/"+WorkerHost, func(w http.ResponseWriter, r *http.Request) {
		if g.Around != nil {
			g.Around(w, r, g.patch)
		} else {
			g.patch(w, r)
		}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		g.Wrap(mux).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	config := fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}], kind: Config, apiVersion: v1}", server.URL)
	if err := os.WriteFile(g.kubeconfig, []byte("---\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	return g
}

// Config is the sections that lead here, and nowhere else.
func (g *GKE) Config() string {
	return fmt.Sprintf("gke: {}\nkubernetes: {kubeconfig: %q}\n", g.kubeconfig)
}

// Change edits the host, or reads it.
func (g *GKE) Change(edit func(*Host)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit(&g.host)
	g.version++
}

func (g *GKE) encode() string {
	ready := map[bool]string{true: "True", false: "Unknown"}[g.host.Ready]
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q, "uid": %q, "resourceVersion": "%d", "labels": %s, "annotations": %s},
		"status": {"conditions": [{"type": "Ready", "status": %q}], "nodeInfo": {"bootID": %q, "kubeletVersion": %q}}}`,
		WorkerHost, g.host.UID, g.version, encode(g.host.Labels), encode(g.host.Annotations), ready, g.host.BootID, g.host.Release)
}

func (g *GKE) get(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.host.Gone {
		http.NotFound(w, r)
		return
	}
	fmt.Fprint(w, g.encode())
}

func writeList(w http.ResponseWriter, item string, listed bool) {
	if !listed {
		item = ""
	}
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "List", "items": [%s]}`, item)
}

func (g *GKE) list(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	writeList(w, g.encode(), !g.host.Gone && g.host.Labels[r.FormValue("labelSelector")] != "")
}

func (g *GKE) listPods(w http.ResponseWriter, _ *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	writeList(w, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": %q}, "metadata": {"name": "worker-0",
		"labels": {"app.kubernetes.io/name": "slurmd", "nodeset.slinky.slurm.net/pod-hostname": %q}}}`, WorkerHost, Worker), !g.host.Evicted)
}

func (g *GKE) patch(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var patch struct {
		Metadata struct {
			ResourceVersion     string
			Labels, Annotations map[string]string
		}
	}
	switch err := json.NewDecoder(r.Body).Decode(&patch); {
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
		return
	case patch.Metadata.ResourceVersion != "" && patch.Metadata.ResourceVersion != fmt.Sprint(g.version):
		w.WriteHeader(http.StatusConflict)
		return
	case r.FormValue("dryRun") == "":
		maps.Copy(g.host.Labels, patch.Metadata.Labels)
		maps.Copy(g.host.Annotations, patch.Metadata.Annotations)
		g.version++
	}
	fmt.Fprint(w, g.encode())
}
