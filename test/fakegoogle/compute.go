// Package fakegoogle stands in for Google on loopback: Compute Engine with its sign-in, and the nodes of a GKE
// cluster. It is written from the published contract, and refuses what that refuses.
package fakegoogle

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/nodemend/nodemend/test/providers"
)

// Where the VMs are.
const (
	Project = "fake-project"
	Zone    = "us-central1-a"
)

// The actions on a VM.
const (
	Report = "reportHostAsFaulty"
	Reset  = "reset"
	Start  = "start"
)

var (
	rights        = map[string]string{Report: "compute.instances.update", Reset: "compute.instances.reset", Start: "compute.instances.start"}
	behaviors     = []string{"UNRECOVERABLE_GPU_ERROR", "PERFORMANCE", "SILENT_DATA_CORRUPTION", "CHIP_ERROR", "BEHAVIOR_UNSPECIFIED"}
	reportedTypes = regexp.MustCompile(`^(a3-(highgpu-8g|megagpu|ultragpu)|a4-|a4x-|a5x-)`)
)

// VM is one instance.
type VM struct {
	Name, ID, Host, Status, MachineType string
	Spot, Unreserved                    bool
	// NoRoom makes a start fail, and RateLimited a report.
	NoRoom, RateLimited bool
	LastStart           time.Time
	Maintenance         *Maintenance
}

// Maintenance is a VM's upcomingMaintenance.
type Maintenance struct {
	Type   string `json:"type"`
	Status string `json:"maintenanceStatus"`
	Start  string `json:"windowStartTime"`
}

// Run has the VM start on a host.
func (vm *VM) Run(host string) {
	vm.Status, vm.Host, vm.LastStart, vm.Maintenance = "RUNNING", host, time.Now(), nil
}

// Reason is one of a report's.
type Reason struct{ Behavior, Description string }

type operation struct {
	Name      string    `json:"name"`
	Type      string    `json:"operationType"`
	Status    string    `json:"status"`
	TargetID  string    `json:"targetId"`
	RequestID string    `json:"clientOperationId,omitempty"`
	Inserted  time.Time `json:"insertTime"`
	Ended     time.Time `json:"endTime,omitzero"`
	Error     struct {
		Errors []map[string]string `json:"errors"`
	} `json:"error,omitzero"`
}

func (op *operation) end(code string) {
	op.Status, op.Ended = "DONE", time.Now()
	if code != "" {
		op.Error.Errors = []map[string]string{{"code": code}}
	}
}

// Compute is Compute Engine. A report stays under way until FinishReport.
type Compute struct {
	providers.Garbler
	// Around, if set before the first request, wraps each action. After runs once a reset or a start is carried out.
	Around func(action string, w http.ResponseWriter, r *http.Request, next http.HandlerFunc)
	After  func(action, vm string)

	url, keyFile string

	mu         sync.Mutex
	vms        []*VM
	operations []*operation
	denied     []string
	reasons    []Reason
	counts     map[string]int
}

// StartCompute serves until the test ends.
func StartCompute(t testing.TB) *Compute {
	t.Helper()
	c := &Compute{counts: map[string]int{}}
	const zone = "/compute/v1/projects/" + Project + "/zones/" + Zone
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", signIn)
	mux.HandleFunc("GET "+zone+"/instances", c.guard("compute.instances.list", c.list))
	mux.HandleFunc("GET "+zone+"/instances/{vm}", c.guard("compute.instances.get", c.get))
	mux.HandleFunc("GET "+zone+"/operations", c.guard("compute.zoneOperations.list", c.listOperations))
	mux.HandleFunc("POST "+zone+"/instances/{vm}/testIamPermissions", c.guard("compute.instances.list", c.testRights))
	for action, right := range rights {
		act := c.guard(right, func(w http.ResponseWriter, r *http.Request, vm *VM) { c.act(w, r, vm, action) })
		mux.HandleFunc("POST "+zone+"/instances/{vm}/"+action, func(w http.ResponseWriter, r *http.Request) {
			before := c.Count(action)
			if c.Around != nil {
				c.Around(action, w, r, act)
			} else {
				act(w, r)
			}
			if c.After != nil && action != Report && c.Count(action) > before {
				c.After(action, r.PathValue("vm"))
			}
		})
	}
	server := httptest.NewServer(c.Wrap(mux))
	t.Cleanup(server.Close)
	c.url, c.keyFile = server.URL, writeKey(t, server.URL+"/token")
	return c
}

// Config is the section google that leads here, and nowhere else.
func (c *Compute) Config() string {
	return fmt.Sprintf("google: {credential: service_account, credential_file: %q, project: %s, zones: [%s], endpoint: %q, poll: 200ms}\n",
		c.keyFile, Project, Zone, c.url)
}

// AddVM adds a reserved A4 that has run for a day.
func (c *Compute) AddVM(name, host string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vms = append(c.vms, &VM{
		Name: name, ID: fmt.Sprint(7000000000000000001 + len(c.vms)), Host: host, Status: "RUNNING", MachineType: "a4-highgpu-8g",
		LastStart: time.Now().Add(-24 * time.Hour),
	})
}

// Change edits a VM.
func (c *Compute) Change(name string, edit func(*VM)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(c.vm(name))
}

// FinishReport ends the report that is under way. The VM still runs, and its maintenance has begun.
func (c *Compute) FinishReport(name string) {
	c.Change(name, func(vm *VM) {
		c.openReport(vm).end("")
		vm.Maintenance = &Maintenance{Type: "UNSCHEDULED", Status: "ONGOING", Start: time.Now().Format(time.RFC3339)}
	})
}

// ByHand begins an operation that a person has asked for: a report, or a stop.
func (c *Compute) ByHand(name, action string) {
	c.Change(name, func(vm *VM) {
		op := c.begin(vm, action, "")
		if action == "stop" {
			vm.Status = "TERMINATED"
			op.end("")
		}
	})
}

// Deny takes rights away from nodemend, in place of those denied before.
func (c *Compute) Deny(rights ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.denied = rights
}

// Count says how often an action was carried out.
func (c *Compute) Count(action string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[action]
}

// Reasons lists those of the reports that were taken.
func (c *Compute) Reasons() []Reason {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.reasons)
}

func (c *Compute) vm(name string) *VM {
	if i := slices.IndexFunc(c.vms, func(vm *VM) bool { return vm.Name == name }); i >= 0 {
		return c.vms[i]
	}
	return nil
}

func (c *Compute) openReport(vm *VM) *operation {
	for _, op := range c.operations {
		if op.TargetID == vm.ID && op.Type == Report && op.Status != "DONE" {
			return op
		}
	}
	return nil
}

func (c *Compute) begin(vm *VM, action, requestID string) *operation {
	op := &operation{Name: fmt.Sprint("operation-", len(c.operations)+1), Type: action, Status: "RUNNING", TargetID: vm.ID, RequestID: requestID, Inserted: time.Now()}
	c.operations = append(c.operations, op)
	return op
}

func (c *Compute) guard(right string, serve func(http.ResponseWriter, *http.Request, *VM)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch vm := c.vm(r.PathValue("vm")); {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			refuse(w, http.StatusUnauthorized, "authError")
		case slices.Contains(c.denied, right):
			refuse(w, http.StatusForbidden, "forbidden")
		case vm == nil && r.PathValue("vm") != "":
			refuse(w, http.StatusNotFound, "notFound")
		default:
			serve(w, r, vm)
		}
	}
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"code": %d, "message": %q, "errors": [{"reason": %[2]q}]}}`, status, reason)
}

func encode[T any](v T) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}

func (vm *VM) encode() string {
	model, host := "RESERVATION_BOUND", vm.Host
	if vm.Spot {
		model = "SPOT"
	}
	if vm.Status != "RUNNING" {
		host = ""
	}
	zone := "https://compute.invalid/projects/" + Project + "/zones/" + Zone
	return fmt.Sprintf(`{"id": %q, "name": %q, "zone": %q, "status": %q, "lastStartTimestamp": %s, "scheduling": {"provisioningModel": %q},
		"guestAccelerators": [{"acceleratorCount": 8}], "resourceStatus": {"physicalHost": %q, "upcomingMaintenance": %s}}`,
		vm.ID, vm.Name, zone, vm.Status, encode(vm.LastStart), model, host, encode(vm.Maintenance))
}

func (c *Compute) get(w http.ResponseWriter, _ *http.Request, vm *VM) { fmt.Fprint(w, vm.encode()) }

// list has one VM to a page.
func (c *Compute) list(w http.ResponseWriter, r *http.Request, _ *VM) {
	i := max(0, slices.Index(c.vms, c.vm(r.FormValue("pageToken"))))
	next := ""
	if i+1 < len(c.vms) {
		next = c.vms[i+1].Name
	}
	fmt.Fprintf(w, `{"items": [%s], "nextPageToken": %q}`, c.vms[i].encode(), next)
}

func (c *Compute) listOperations(w http.ResponseWriter, r *http.Request, _ *VM) {
	others := func(op *operation) bool { return !strings.Contains(r.FormValue("filter"), op.TargetID) }
	fmt.Fprintf(w, `{"items": %s}`, encode(slices.DeleteFunc(slices.Clone(c.operations), others)))
}

func (c *Compute) testRights(w http.ResponseWriter, r *http.Request, _ *VM) {
	var asked struct{ Permissions []string }
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		refuse(w, http.StatusBadRequest, "parseError")
		return
	}
	fmt.Fprintf(w, `{"permissions": %s}`, encode(slices.DeleteFunc(asked.Permissions, func(p string) bool { return slices.Contains(c.denied, p) })))
}

func (c *Compute) act(w http.ResponseWriter, r *http.Request, vm *VM, action string) {
	var body struct {
		DisruptionSchedule string
		FaultReasons       []Reason
	}
	id := r.FormValue("requestId")
	unreadable := json.NewDecoder(r.Body).Decode(&body)
	unknown := func(reason Reason) bool { return !slices.Contains(behaviors, reason.Behavior) }
	switch repeat := slices.IndexFunc(c.operations, func(op *operation) bool { return id != "" && op.RequestID == id }); {
	case unreadable != nil, id != "" && uuid.Validate(id) != nil:
		refuse(w, http.StatusBadRequest, "invalid")
	case repeat >= 0:
		fmt.Fprintf(w, "%s", encode(c.operations[repeat]))
	case action == Report && (body.DisruptionSchedule != "IMMEDIATE" || len(body.FaultReasons) == 0 || slices.ContainsFunc(body.FaultReasons, unknown)):
		refuse(w, http.StatusBadRequest, "invalid")
	default:
		code := c.objection(vm, action)
		op := c.begin(vm, action, id)
		fmt.Fprintf(w, "%s", encode(op)) // the outcome shows only later
		if code != "" || action != Report {
			op.end(code)
		}
		if code != "" {
			return
		}
		c.counts[action]++
		c.reasons = append(c.reasons, body.FaultReasons...)
		if action == Start {
			vm.Run(vm.Host)
		}
	}
}

func (c *Compute) objection(vm *VM, action string) string {
	switch {
	case action == Start && vm.NoRoom:
		return "ZONE_RESOURCE_POOL_EXHAUSTED"
	case action != Start && vm.Status != "RUNNING":
		return "INSTANCE_SHOULD_BE_RUNNING"
	case action != Report:
		return ""
	case vm.Spot || !reportedTypes.MatchString(vm.MachineType):
		return "UNSUPPORTED_OPERATION"
	case vm.Unreserved:
		return "INSTANCES_WITHOUT_RESERVATION_NOT_SUPPORTED"
	case vm.RateLimited:
		return "RATE_LIMIT_EXCEEDED"
	case c.openReport(vm) != nil:
		return "FAILED_WITH_UNEXPECTED_STATUS"
	}
	return ""
}
