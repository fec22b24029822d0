package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:      step.FabricManager,
		Needs:     needsOf(smi()),
		Baselines: []string{keyFabricManager},
	}, probe{check: (*visit).fabricManager, nvidiaOnly: true, bySKU: true})
}

// FabricManager's log, and the words in it that mark a start, a fatal error and a refusal to start.
const (
	fabricLog          = "/var/log/fabricmanager.log"
	fabricStarted      = "Fabric Manager version"
	fabricFatal        = "detected NVSwitch fatal error"
	fabricOtherVersion = "match with driver version"
)

func (v *visit) fabricManager(ctx context.Context) step.Result {
	memo, err := step.Recall[fabricMemo](v.req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	if memo.Asked && memo.Restart == "" {
		memo.Restart, memo.RestartedAt = v.req.Wanted, v.req.Now
	}
	result := v.judgeFabricManager(ctx, memo)
	memo.Asked = memo.Asked || result.Wants != ""
	if memo.Asked {
		result.Memo = step.Memo(memo)
	}
	return result
}

func (v *visit) judgeFabricManager(ctx context.Context, memo fabricMemo) step.Result {
	name := v.sku.FabricManager
	if name == step.FabricNone {
		return nothingToCheck("SKU %s has no NVSwitch", v.sku.Name)
	}
	onNode := name != "" && name != step.FabricInRack && name != step.FabricOnHost
	if onNode {
		switch unit, settled := v.showUnit(ctx, name); {
		case settled != nil:
			return v.unlessBooting(*settled)
		case unit.load == "not-found":
			return v.wrongBaseline("the node has no unit "+name, "fabric_manager")
		case unit.stopped():
			return v.stoppedFabricManager(ctx, name, unit.active, memo)
		}
		if _, settled := v.readFabricLog(ctx, name); settled != nil {
			return *settled
		}
	}
	gpus, settled := v.queryGPUs(ctx)
	if settled != nil {
		return *settled
	}
	result := judgeFabric(gpus, name == step.FabricInRack)
	if name == "" && onlyAwaitsFabric(gpus) {
		if unit, settled := v.showUnit(ctx, fabricUnit); settled == nil && unit.stopped() {
			return v.stoppedFabricManager(ctx, fabricUnit, unit.active, memo)
		}
	}
	switch training := memo.Restart == step.Pass && v.req.Now.Before(memo.RestartedAt.Add(v.req.Checks.BootSettle)); {
	case training && onlyAwaitsFabric(gpus):
		return step.Result{Verdict: step.Again, After: bootRecheck, Summary: "FabricManager has just been restarted: " + result.Summary}
	case result.Verdict != step.Pass:
		return v.unlessBooting(result)
	case name == "":
		return v.noBaseline(result.Summary, "fabric_manager")
	case onNode:
		return step.Resultf(step.Pass, "%s is active, and %s", name, result.Summary)
	default:
		return result
	}
}

// readFabricLog reads the lines that matter. A result settles the check, as a fatal error does.
func (v *visit) readFabricLog(ctx context.Context, name string) (string, *step.Result) {
	// The exit status is not judged: a site may send this log to syslog and have no such file.
	c := Command{Argv: []string{"grep", "-aF", "-e", fabricStarted, "-e", fabricFatal, "-e", fabricOtherVersion, fabricLog}, Limit: quickLimit}
	out, err := v.run(ctx, c)
	if err != nil {
		return "", new(v.couldNot(c.String(), err))
	}
	switch fatal := text.Line(fatalSinceStart(out.Stdout), 200); {
	case fatal == "":
		return out.Stdout, nil
	case !strings.Contains(out.Stdout, fabricStarted):
		return "", new(step.Resultf(step.Unknown, "%s does not show whether this predates the start of %s: %s", fabricLog, name, fatal))
	default:
		return "", new(step.Resultf(step.Fail, "%s %s", name, fatal))
	}
}

func sinceStart(log string) string { return log[max(0, strings.LastIndex(log, fabricStarted)):] }

// fatalSinceStart gives the first fatal error after the latest start, since the log outlives reboots.
func fatalSinceStart(log string) string {
	_, after, found := strings.Cut(sinceStart(log), fabricFatal)
	if !found {
		return ""
	}
	rest, _, _ := strings.Cut(after, "\n")
	return fabricFatal + rest
}

// awaitsFabric reports whether FabricManager has yet to bring the GPU in.
func (g gpu) awaitsFabric() bool {
	return g.Fabric.State == "Not Started" || g.Fabric.State == "In Progress"
}

// onlyAwaitsFabric reports whether some GPU does, and nothing else is wrong with the fabric.
func onlyAwaitsFabric(gpus []gpu) bool {
	joined := slices.DeleteFunc(slices.Clone(gpus), gpu.awaitsFabric)
	return len(joined) < len(gpus) && judgeFabric(joined, false).Verdict != step.Fail
}

// healthFault names what is wrong with the fabric's health, or gives "". Where there is a summary, it decides.
func (f fabric) healthFault() string {
	switch {
	case f.Health == "Unhealthy" || f.Health == "Limited Capacity":
		return "is " + f.Health
	case f.Health == "Healthy":
		return ""
	case f.RouteUnhealthy == "True":
		return "has an unhealthy route"
	case f.Bandwidth == "Degraded":
		return "has degraded bandwidth"
	case f.RouteRecovery == "True" || f.AccessRecovery == "True":
		return "is recovering from an error"
	}
	return ""
}

func judgeFabric(gpus []gpu, inRack bool) step.Result {
	var faults, unclear []string
	for _, g := range gpus {
		f := g.Fabric
		// GPUs before Hopper have no fabric state.
		absent := f.State == "" || f.State == "N/A"
		switch {
		case g.awaitsFabric():
			faults = append(faults, fmt.Sprintf("the fabric of GPU %s is %s", g.Address, f.State))
		case f.healthFault() != "":
			faults = append(faults, fmt.Sprintf("the fabric of GPU %s %s", g.Address, f.healthFault()))
		case f.State == "Completed" && f.Status != "Success" && f.Status != "":
			faults = append(faults, fmt.Sprintf("GPU %s did not join the fabric: %s", g.Address, f.Status))
		case inRack && f.State != "" && g.rack() == "":
			faults = append(faults, fmt.Sprintf("GPU %s is in no NVLink rack", g.Address))
		case inRack && f.Clique == "0":
			faults = append(faults, fmt.Sprintf("GPU %s is in no NVLink clique", g.Address))
		case g.clique() != "" && gpus[0].clique() != "" && g.clique() != gpus[0].clique():
			faults = append(faults, fmt.Sprintf("GPU %s is in the NVLink clique %s, and GPU %s in %s", g.Address, g.clique(), gpus[0].Address, gpus[0].clique()))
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
