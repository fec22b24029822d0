package crusoe

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	vmsPath = "/compute/vms/instances"
	// clockSlack allows for a difference between Crusoe's clock and ours.
	clockSlack = 2 * time.Minute
)

type vm struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	State     string `json:"state"`
	CreatedAt moment `json:"created_at"`
}

// state is a word such as "running". Crusoe writes it with a prefix or without.
func (m vm) state() string {
	return text.Line(strings.TrimPrefix(strings.ToLower(m.State), "state_"), 40)
}

// checkRunning refuses a VM that does not run.
func (m vm) checkRunning() error {
	if m.state() == "running" {
		return nil
	}
	return step.AdvisedError{
		Problem: fmt.Sprintf("the VM %s is %s, and somebody may have had a reason, so it is left alone", m.Name, m.state()),
		Fix:     "start it, and retry",
	}
}

// moment is a time of Crusoe's. It is zero if it is empty or cannot be read.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(data []byte) error {
	m.Time, _ = time.Parse(`"`+time.RFC3339+`"`, string(data))
	return nil
}

type list[T any] struct {
	Items []T `json:"items"`
}

// vmName is the name of the node's host in Kubernetes, or else the node's own, up to the first dot.
func vmName(node string, id bus.Identity) string {
	name, _, _ := strings.Cut(cmp.Or(id.PhysicalHost, node), ".")
	return name
}

// vmsWhere lists the VMs with one name or id. It does not count on Crusoe to match the whole of it.
func (v *visit) vmsWhere(ctx context.Context, key, value string) ([]vm, error) {
	if !plainID.MatchString(value) {
		return nil, step.AdvisedError{Problem: fmt.Sprintf("%.80q cannot be a VM of Crusoe's", value), Fix: "do it by hand"}
	}
	vms, err := call[list[vm]](ctx, v, request{method: http.MethodGet, path: vmsPath, query: url.Values{key: {value}}, action: "list the VMs"})
	return slices.DeleteFunc(vms.Items, func(m vm) bool { return m.Name != value && m.ID != value }), err
}

// vmNamed finds the one VM of a name.
func (v *visit) vmNamed(ctx context.Context, name string) (vm, error) {
	switch vms, err := v.vmsWhere(ctx, "names", name); {
	case err != nil:
		return vm{}, err
	case len(vms) != 1 || !plainID.MatchString(vms[0].ID):
		return vm{}, step.AdvisedError{
			Problem: fmt.Sprintf("the project %s has %s named %s", v.project, text.Count(len(vms), "VM"), name),
			Fix:     "check crusoe.project, and that the node, or its host in Kubernetes, has the name of its VM",
		}
	default:
		return vms[0], nil
	}
}

// vmOf finds the request's VM, and refuses one that got the name after the step began.
func (v *visit) vmOf(ctx context.Context, req step.Request) (vm, error) {
	m, err := v.vmNamed(ctx, vmName(req.Node, req.Incident.Identity))
	if err == nil && !req.StartedAt.IsZero() && m.CreatedAt.After(req.Wall(req.StartedAt)) {
		return vm{}, step.AdvisedError{
			Problem: fmt.Sprintf("the VM %s was made at %s, so it is another machine, and is left alone", m.Name, text.Time(m.CreatedAt.Time)),
			Fix:     "retry to have it checked",
		}
	}
	return m, err
}
