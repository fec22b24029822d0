package probe

import (
	"context"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

// FabricManager's log, and the words in it that mark a start and a fatal error.
const (
	fabricLog     = "/var/log/fabricmanager.log"
	fabricStarted = "Fabric Manager version"
	fabricFatal   = "detected NVSwitch fatal error"
)

func (v *visit) fabricManager(ctx context.Context) step.Result {
	unit := v.sku.FabricManager
	if unit == step.FabricNone {
		return nothingToCheck("SKU %s has no NVSwitch", v.sku.Name)
	}
	onNode := unit != "" && unit != step.FabricInRack
	if onNode {
		if settled := v.fabricService(ctx, unit); settled != nil {
			return *settled
		}
	}
	gpus, settled := v.queryGPUs(ctx)
	if settled != nil {
		return *settled
	}
	switch result := judgeFabric(gpus, unit == step.FabricInRack); {
	case result.Verdict != step.Pass:
		return v.unlessBooting(result)
	case unit == "":
		return v.noBaseline(result.Summary, "fabric_manager")
	case onNode:
		return step.Resultf(step.Pass, "%s is active, and %s", unit, result.Summary)
	default:
		return result
	}
}

// fabricService looks at a FabricManager that runs on the node. A result settles the check.
func (v *visit) fabricService(ctx context.Context, name string) *step.Result {
	unit, settled := v.showUnit(ctx, name)
	switch {
	case settled != nil:
		return new(v.unlessBooting(*settled))
	case unit.load == "not-found":
		return new(v.wrongBaseline("the node has no unit "+name, "fabric_manager"))
	case unit.active != "active":
		return new(v.unlessBooting(step.Resultf(step.Fail, "%s is %s", name, unit.active)))
	}
	// The exit status is not judged: a site may send this log to syslog and have no such file.
	c := Command{Argv: []string{"grep", "-aF", "-e", fabricStarted, "-e", fabricFatal, fabricLog}, Limit: quickLimit}
	out, err := v.run(ctx, c)
	if err != nil {
		return new(v.couldNot(c.String(), err))
	}
	switch fatal := text.Line(fatalSinceStart(out.Stdout), 200); {
	case fatal == "":
		return nil
	case !strings.Contains(out.Stdout, fabricStarted):
		return new(step.Resultf(step.Unknown, "%s does not show whether this predates the start of %s: %s", fabricLog, name, fatal))
	default:
		return new(step.Resultf(step.Fail, "%s %s", name, fatal))
	}
}

// fatalSinceStart gives the first fatal error after the latest start, since the log outlives reboots.
func fatalSinceStart(log string) string {
	log = log[max(0, strings.LastIndex(log, fabricStarted)):]
	_, after, found := strings.Cut(log, fabricFatal)
	if !found {
		return ""
	}
	rest, _, _ := strings.Cut(after, "\n")
	return fabricFatal + rest
}

func judgeFabric(gpus []gpu, inRack bool) step.Result {
	var faults, unclear []string
	for _, g := range gpus {
		f := g.Fabric
		// GPUs before Hopper have no fabric state.
		absent := f.State == "" || f.State == "N/A"
		switch {
		case f.State == "Not Started" || f.State == "In Progress":
			faults = append(faults, fmt.Sprintf("the fabric of GPU %s is %s", g.Address, f.State))
		case f.Health == "Unhealthy" || f.Health == "Limited Capacity":
			faults = append(faults, fmt.Sprintf("the fabric of GPU %s is %s", g.Address, f.Health))
		case f.State == "Completed" && f.Status != "Success" && f.Status != "":
			faults = append(faults, fmt.Sprintf("GPU %s did not join the fabric: %s", g.Address, f.Status))
		case inRack && f.State != "" && g.rack() == "":
			faults = append(faults, fmt.Sprintf("GPU %s is in no NVLink rack", g.Address))
		case absent && !inRack:
		case f.State != "Completed" || f.Status != "Success" || (f.Health != "Healthy" && f.Health != "N/A" && f.Health != ""):
			unclear = append(unclear, fmt.Sprintf("GPU %s shows the unfamiliar fabric state %q, status %q, health %q", g.Address, f.State, f.Status, f.Health))
		}
	}
	switch {
	case len(faults) > 0:
		return step.Resultf(step.Fail, "%s", list(faults))
	case len(unclear) > 0:
		return step.Resultf(step.Unknown, "%s", unclear[0])
	}
	return step.Resultf(step.Pass, "no GPU shows a fabric fault")
}
