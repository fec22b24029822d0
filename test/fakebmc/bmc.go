// Package fakebmc is a Redfish BMC on loopback. It serves a machine's documents, and switches its power.
package fakebmc

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nodemend/nodemend/test/certificate"
	"github.com/nodemend/nodemend/test/providers"
)

// The one login that it accepts.
const (
	User     = "mender"
	Password = "fake bmc password"
)

// BMC is one machine's. Its Faults spoil a reset, by the [providers.Call] of the reset's type.
type BMC struct {
	providers.Faults
	providers.Garbler
	// Address is its host and port. Dir holds the files password, pins and ca.pem.
	Address, Dir, Fingerprint string

	mu       sync.Mutex
	state    State
	resets   []string
	requests int
}

// State is what a test can change.
type State struct {
	Documents
	Power string
	// Lag is how many reads of the system still show the old power after a reset.
	Lag int
	// OnPower is told "Off" and "On".
	OnPower func(power string)
	// Intercept sees each request first, and returns true if it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool

	shown   string
	lagLeft int
}

// Start serves a machine that is on, as the BMC of the node.
func Start(t testing.TB, node string, documents Documents) *BMC {
	t.Helper()
	b := &BMC{Dir: t.TempDir(), state: State{Documents: documents, Power: "On", OnPower: func(string) {}}}
	server := httptest.NewUnstartedServer(b.Wrap(b))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // tests refuse its certificate on purpose
	certFile, keyFile := filepath.Join(b.Dir, "ca.pem"), filepath.Join(b.Dir, "key.pem")
	certificate.Write(t, certFile, keyFile)
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		t.Fatal(err)
	}
	// The tests make thousands of handshakes, and these are the quickest.
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MaxVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(server.Close)
	b.Address, b.Fingerprint = server.Listener.Addr().String(), fmt.Sprintf("%x", sha256.Sum256(pair.Certificate[0]))
	b.Write(t, "password", Password+"\n")
	b.Write(t, "pins", node+" "+b.Fingerprint+"\n")
	return b
}

// Write replaces a file in Dir.
func (b *BMC) Write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(b.Dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Config is the section of nodemend.yaml that gives this BMC to the node, and none to any other.
func (b *BMC) Config(node string) string {
	return fmt.Sprintf("redfish: {address: \"\", addresses: {%s: %q}, user: %s, password_file: %q, pins_file: %q}\n",
		node, b.Address, User, filepath.Join(b.Dir, "password"), filepath.Join(b.Dir, "pins"))
}

// Change edits the state.
func (b *BMC) Change(edit func(*State)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit(&b.state)
}

// Power is the machine's real state.
func (b *BMC) Power() (power string) {
	b.Change(func(s *State) { power = s.Power })
	return power
}

// Resets lists those that changed the power, in order.
func (b *BMC) Resets() (resets string) {
	b.Change(func(*State) { resets = strings.Join(b.resets, " ") })
	return resets
}

// Requests counts all that it has had.
func (b *BMC) Requests() (n int) {
	b.Change(func(*State) { n = b.requests })
	return n
}

func (b *BMC) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests++
	user, password, _ := r.BasicAuth()
	switch path := strings.TrimSuffix(r.URL.RequestURI(), "/"); {
	case b.state.Intercept != nil && b.state.Intercept(w, r):
	case path != Root && (user != User || password != Password):
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodGet:
		b.read(w, path)
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.Header.Get("If-Match") != "":
		w.WriteHeader(http.StatusPreconditionFailed)
	default:
		b.reset(w, r, path)
	}
}

func (b *BMC) read(w http.ResponseWriter, path string) {
	s := &b.state
	var document map[string]json.RawMessage
	if json.Unmarshal([]byte(s.Documents[path]), &document) != nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if document["PowerState"] != nil {
		s.lagLeft--
		if s.lagLeft < 0 {
			s.shown = ""
		}
		document["PowerState"] = fmt.Appendf(nil, "%q", cmp.Or(s.shown, s.Power))
	}
	w.Header().Set("ETag", `"1"`)
	_ = json.NewEncoder(w).Encode(document)
}

func (b *BMC) reset(w http.ResponseWriter, r *http.Request, target string) {
	var body struct{ ResetType string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || !slices.Contains(b.state.resetsAt(target), body.ResetType) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	b.Serve(providers.Call(body.ResetType), w, r, func(w http.ResponseWriter, _ *http.Request) {
		s := &b.state
		changes := map[string][]string{"ForceOff": {"Off"}, "On": {"On"}, "PowerCycle": {"Off", "On"}}[body.ResetType]
		if slices.Equal(changes, []string{s.Power}) {
			w.WriteHeader(http.StatusConflict)
			return
		}
		b.resets = append(b.resets, body.ResetType)
		s.shown = s.Power
		s.lagLeft = s.Lag
		for _, power := range changes {
			s.Power = power
			s.OnPower(power)
		}
		w.WriteHeader(http.StatusNoContent)
	})
}
