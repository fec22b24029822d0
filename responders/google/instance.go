package google

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// The states of a VM that matter here.
const (
	running    = "RUNNING"
	repairing  = "REPAIRING"
	terminated = "TERMINATED"
)

// instanceFields keeps a VM's metadata, which can hold secrets, out of each reply.
const instanceFields = "id,name,zone,status,lastStartTimestamp,scheduling,guestAccelerators,resourceStatus"

type instance struct {
	ID, Name, Zone, Status string

	LastStart         time.Time `json:"lastStartTimestamp"`
	Scheduling        struct{ ProvisioningModel string }
	GuestAccelerators []struct{}
	ResourceStatus    struct {
		PhysicalHost        string
		UpcomingMaintenance *upcoming
	}
}

type upcoming struct {
	Type, MaintenanceStatus, WindowStartTime string
	MaintenanceReasons                       []string
}

func (vm instance) zonePath() string { return "zones/" + url.PathEscape(path.Base(vm.Zone)) }

func (vm instance) path() string { return vm.zonePath() + "/instances/" + url.PathEscape(vm.Name) }

func (vm instance) host() string { return text.Line(vm.ResourceStatus.PhysicalHost, 200) }

// inMaintenance reports whether Google is working on the VM's host, or is about to because of a fault.
func (vm instance) inMaintenance() bool {
	m := vm.ResourceStatus.UpcomingMaintenance
	return m != nil && (m.MaintenanceStatus == "ONGOING" || m.Type == "UNSCHEDULED")
}

// reportable leaves the machine type and the reservation to Google, whose rules for them change.
func (vm instance) reportable() error {
	if vm.Scheduling.ProvisioningModel == "SPOT" {
		return refusal("delete the VM and create it anew", "%s is a Spot VM, whose host Google takes no report of", vm.Name)
	}
	if vm.Status != running {
		return refusal("start it, and retry", "the VM %s is %s, and Google takes a report only while it runs", vm.Name, vm.Status)
	}
	return nil
}

// find reads the VM that has the node's name. It asks every zone, since a name is unique only within one.
func (c *compute) find(ctx context.Context, node string) (instance, error) {
	var found []instance
	for _, zone := range c.zones {
		if !instanceName.MatchString(node) {
			break
		}
		vm, err := call[instance](ctx, c, request{path: "zones/" + zone + "/instances/" + node, query: url.Values{"fields": {instanceFields}}, right: mayGet})
		if err != nil && !errors.Is(err, errNotFound) {
			return vm, err
		}
		if err == nil && !slices.ContainsFunc(found, func(other instance) bool { return other.ID == vm.ID }) {
			found = append(found, vm)
		}
	}
	if len(found) != 1 {
		return instance{}, refusal("see that each node has the name of one VM, in google.project and google.zones",
			"the project %s has %s named %.80q in %s", c.project, text.Count(len(found), "VM"), node, strings.Join(c.zones, ", "))
	}
	return found[0], nil
}

func (c *compute) hostOf(ctx context.Context, node string) (string, error) {
	vm, err := c.find(ctx, node)
	return vm.host(), err
}

// isStill refuses a VM that is not the machine that an incident knows.
func (vm instance) isStill(known bus.Identity) error {
	if differ(known.PhysicalHost, vm.host()) {
		return refusal("retry, to have it checked afresh", "%s has moved from the host %s to %s", vm.Name, known.PhysicalHost, vm.host())
	}
	return nil
}

type operation struct {
	Name, OperationType, Status, TargetID string
	// ClientOperationID is the id of the request.
	ClientOperationID   string
	InsertTime, EndTime time.Time
	HTTPErrorStatusCode int
	Error               struct {
		Errors []struct{ Code, Message string }
	}
}

func (op operation) ended() bool { return op.Status == "DONE" }

func (op operation) is(action string) bool {
	return strings.EqualFold(strings.TrimPrefix(op.OperationType, "compute.instances."), action)
}

// failure is "" unless the operation has failed.
func (op operation) failure() string {
	var words []string
	for _, e := range op.Error.Errors {
		words = append(words, e.Code+text.Suffix(": ", e.Message))
	}
	return text.Line(strings.Join(words, "; "), 300)
}

// operations lists what has lately been done to a VM, by anybody. That also finds one whose reply was lost.
func (c *compute) operations(ctx context.Context, vm instance) ([]operation, error) {
	query := url.Values{"filter": {fmt.Sprintf("targetId = %q", vm.ID)}}
	all, err := listAll[operation](ctx, c, request{path: vm.zonePath() + "/operations", query: query, right: mayListOperations})
	return slices.DeleteFunc(all, func(op operation) bool { return op.TargetID != vm.ID }), err
}
