// Package fakecrusoe is a stand-in for Crusoe Cloud's API on loopback: signed requests, VMs and their resets,
// and AutoClusters. It is written from the published contract. That does not give the form of an operation's
// metadata, or the answer to a VM in the wrong state, so those are made up.
package fakecrusoe

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/providers"
)

// The one project, cluster and key that the fake knows.
const (
	Project     = "9c0ec700-0000-4000-8000-000000000001"
	Cluster     = "c1057e00-0000-4000-8000-000000000002"
	AccessKeyID = "fake-access-key"
	SecretKey   = "_-8gZmFrZSBzZWNyZXQga2V5IQ"
)

// Server is a running fake. Its faults spoil the resets, as Restart, and the replacements, as Report.
type Server struct {
	providers.Faults
	providers.Garbler
	// URL is the endpoint. CAFile holds the certificate to trust, and SecretKeyFile the key.
	URL, CAFile, SecretKeyFile string

	mu         sync.Mutex
	vms        []*VM
	operations []*operation
	ids        int
	// forbidden has the methods for which the key has no right.
	forbidden []string
	anonymous bool
	onReset   func(name string)
}

// Start starts a fake that lasts until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{CAFile: filepath.Join(dir, "ca.pem"), SecretKeyFile: filepath.Join(dir, "crusoe.key")}
	server := httptest.NewTLSServer(s.Wrap(s.routes()))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	for file, content := range map[string][]byte{
		s.CAFile:        pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		s.SecretKeyFile: []byte(SecretKey + "\n"),
	} {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Config returns the crusoe section of a nodemend.yaml.
func (s *Server) Config() string {
	return fmt.Sprintf("crusoe: {project: %s, cluster: %s, access_key_id: %s, secret_key_file: %q, endpoint: %q, ca_file: %q, poll: 200ms}\n",
		Project, Cluster, AccessKeyID, s.SecretKeyFile, s.URL, s.CAFile)
}

// Forbid takes from the key the right to use these methods, and gives back the rest.
func (s *Server) Forbid(methods ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forbidden = methods
}

func (s *Server) routes() http.Handler {
	const vms, autoClusters = "/compute/vms/instances", "/kubernetes/clusters/" + Cluster + "/autoclusters"
	mux := http.NewServeMux()
	route := func(method, path string, call providers.Call, serve http.HandlerFunc) {
		mux.HandleFunc(method+" /v1/projects/"+Project+path, func(w http.ResponseWriter, r *http.Request) {
			s.Serve(call, w, r, serve)
		})
	}
	route(http.MethodGet, vms, Read, s.listVMs)
	route(http.MethodPatch, vms+"/{vm}", providers.Restart, s.changeVM)
	route(http.MethodGet, vms+"/operations", Read, s.listVMOperations)
	route(http.MethodGet, autoClusters+"/config", Read, showAutoClusters)
	route(http.MethodPost, autoClusters+"/vms/{vm}/remediate", providers.Report, s.remediate)
	route(http.MethodGet, "/kubernetes/autocluster-operations", Read, s.listAutoClusterOperations)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "not_found") })

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		forbidden := slices.Contains(s.forbidden, r.Method)
		s.mu.Unlock()
		switch {
		case !signed(r):
			refuse(w, http.StatusUnauthorized, "bad_credential")
		case forbidden || !strings.HasPrefix(r.URL.Path, "/v1/projects/"+Project+"/"):
			refuse(w, http.StatusForbidden, "unauthorized")
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// Read is the call of every request that changes nothing.
const Read providers.Call = "read"

func signed(r *http.Request) bool {
	timestamp := r.Header.Get("X-Crusoe-Timestamp")
	if at, err := time.Parse(time.RFC3339, timestamp); err != nil || time.Since(at).Abs() > time.Minute {
		return false
	}
	key, _ := base64.RawURLEncoding.DecodeString(SecretKey)
	mac := hmac.New(sha256.New, key)
	for _, line := range []string{r.URL.Path, r.URL.Query().Encode(), r.Method, timestamp} {
		mac.Write([]byte(line + "\n"))
	}
	return r.Header.Get("Authorization") == "Bearer 1.0:"+AccessKeyID+":"+base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func answer[T any](w http.ResponseWriter, key string, value T) {
	_ = json.NewEncoder(w).Encode(map[string]T{key: value}) // a client that has gone is its own test's business
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"code": strconv.Itoa(status), "message": message})
}

// newID needs the lock.
func (s *Server) newID() string {
	s.ids++
	return fmt.Sprintf("00000000-0000-4000-8000-%012d", s.ids)
}
