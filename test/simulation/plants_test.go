package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// plant is a bug, as an edit of the product's source. One program has them all, so that it is built only once.
type plant struct {
	name, file string
	// was must be in the file once. In becomes, BUG is true while this bug is the one that is turned on.
	was, becomes string
	// breaks starts the name of the rule that must catch it.
	breaks rule
}

var plants = []plant{
	{
		name: "acting before the commit", file: "internal/controller/turn.go", breaks: rebootedOnce,
		was:     "\tl.Dispatcher.Prepare(t.Calls)\n",
		becomes: "\tl.Dispatcher.Prepare(t.Calls)\nif BUG { l.Dispatcher.Start() }\n",
	},
	{
		name: "no fencing", file: "internal/controller/dispatch/job.go", breaks: onlyHolderActs,
		was:     "\t\tcalls[i].Now = ",
		becomes: "if BUG { calls[i].Leased = nil }\n\t\tcalls[i].Now = ",
	},
	{
		name: "a withdrawn action runs", file: "internal/controller/dispatch/queue.go", breaks: pauseHolds,
		was:     "c.withdrawn.Store(true)",
		becomes: "c.withdrawn.Store(!BUG)",
	},
	{
		name: "a slot is never given back", file: "internal/controller/dispatch/slots.go", breaks: "rule 20",
		was:     "p.running--",
		becomes: "if !BUG { p.running-- }",
	},
	{
		name: "a check that hangs keeps its slot", file: "internal/controller/dispatch/checks.go", breaks: hungHoldsUpNone,
		was:     "case now.Before(job.sliceEnd):",
		becomes: "case BUG:\ncase now.Before(job.sliceEnd):",
	},
	{
		name: "limits that reset on restart", file: "internal/core/record.go", breaks: "rule 11",
		was:     "c.usageOf(inc).Add(inc.key, u)",
		becomes: "if !BUG { c.usageOf(inc).Add(inc.key, u) }",
	},
	{
		name: "unknown taken as pass", file: "internal/core/run_unknown.go", breaks: returnsChecked,
		was:     "\t\tc.checkUnknown(inc, d)\n",
		becomes: "if BUG { c.takeCheckVerdict(inc, step.Result{Verdict: step.Pass}) } else { c.checkUnknown(inc, d) }\n",
	},
	{
		name: "resuming someone else's drain", file: "internal/executor/undrain.go", breaks: theirDrain,
		was:     "case !node.Held() || node.Maintenance:",
		becomes: "case (!node.Held() && !(BUG && node.Drain)) || node.Maintenance:",
	},
	{
		name: "a program's reason taken for a person's", file: "internal/core/intake_adopt.go", breaks: faultOutlivesReason,
		was:     "if !node.TakenBySomeone() {",
		becomes: "if BUG || !node.TakenBySomeone() {",
	},
	{
		name: "any passing check clears an alert", file: "internal/core/evidence_proof.go", breaks: onlySeenCleared,
		was:     "if a := f.unproven(); a != nil {",
		becomes: "if a := f.unproven(); a != nil && !BUG {",
	},
	{
		name: "an unmatched alert taken as ignored", file: "internal/core/intake_unhandled.go", breaks: nothingUnheard,
		was:     "case ignored, foundByNodemend",
		becomes: "case BUG, ignored, foundByNodemend",
	},
	{
		name: "a reboot that never began taken as failed", file: "internal/executor/reboot_watch.go", breaks: reportHasEvidence,
		was:     "func (r *rebooter) afterStayingUp() step.Result {",
		becomes: "func (r *rebooter) afterStayingUp() step.Result {\nif BUG { return r.stayedAway() }",
	},
	{
		name: "an order dropped in silence", file: "internal/core/order_queue.go", breaks: orderKept,
		was:     "c.tellDropped(inc, f.Order.Verb, f.Order.By, why)",
		becomes: "if !BUG { c.tellDropped(inc, f.Order.Verb, f.Order.By, why) }",
	},
	{
		name: "orders counted as faults", file: "internal/core/usage.go", breaks: plannedGivesWay,
		was:     "func (inc *incident) planned() bool {",
		becomes: "func (inc *incident) planned() bool {\nif BUG && inc.drained() { return false }",
	},
	{
		name: "a reservation that comes back is not looked for", file: "internal/core/hold/leftovers.go", breaks: nothingLeftBehind,
		was:     "add(step.Unreserve, l.reservations(poll))",
		becomes: "if !BUG { add(step.Unreserve, l.reservations(poll)) }",
	},
	{
		name: "a store's loss is passed over", file: "internal/controller/commit.go", breaks: lossIsTold,
		was:     `if loss.What == "" {`,
		becomes: `if BUG || loss.What == "" {`,
	},
	{
		name: "a reboot's wait goes by the wall clock", file: "internal/executor/reboot_watch.go", breaks: clockChangesNothing,
		was:     "timedOut := r.waited() >= r.RebootTimeout",
		becomes: "timedOut := r.waited() >= r.RebootTimeout || (BUG && r.Wall(r.Now).Sub(r.memo.RequestedAt) >= r.RebootTimeout)",
	},
	{
		name: "a provider's restart in doubt is made again", file: "internal/executor/reboot.go", breaks: rebootedOnce,
		was:     "case answer.Progress != step.NotYet:",
		becomes: "case answer.Progress != step.NotYet && !(BUG && answer.Progress == step.Maybe && r.Restarts[method] != nil):",
	},
	{
		name: "a machine is left off in silence", file: "internal/core/case_host.go", breaks: notLeftOff,
		was:     "(cl.MayBeOff && cl.begun())",
		becomes: "(cl.MayBeOff && cl.begun() && !BUG)",
	},
	{
		name: "the cloud's outage is not shown", file: "internal/controller/view/status.go", breaks: cloudOutageShown,
		was:     "s.Links = withLink(s.Links, link)",
		becomes: "if !BUG { s.Links = withLink(s.Links, link) }",
	},
	{
		name: "a restart's echo taken for a maintenance", file: "internal/core/maintenance_notice.go", breaks: windowHasGround,
		was:     "if a.Labels[bus.LabelInitiator] != bus.InitiatorUser {",
		becomes: "if BUG || a.Labels[bus.LabelInitiator] != bus.InitiatorUser {",
	},
	{
		name: "a restart forgets a maintenance", file: "internal/core/maintenance.go", breaks: windowShown,
		was:     "c.windows.Put(node, nil, w)",
		becomes: "if !BUG { c.windows.Put(node, nil, w) }",
	},
	{
		name: "a maintenance drains nothing", file: "internal/core/maintenance.go", breaks: windowHeld,
		was:     "case !w.Begun && w.Started(now):",
		becomes: "case !w.Begun && w.Started(now) && !BUG:",
	},
	{
		name: "a fault goes before a maintenance", file: "internal/core/fault.go", breaks: faultsWaitInWindow,
		was:     "falseFirst(f.Plan.Drain, other.Plan.Drain),",
		becomes: "falseFirst(f.Plan.Drain && !(BUG && f.Order.isWindow()), other.Plan.Drain && !(BUG && other.Order.isWindow())),",
	},
	{
		name: "no checks after a maintenance", file: "internal/core/maintenance.go", breaks: checkedAfterWindow,
		was:     "c.answerFault(f, &undrainOrder{}, false)",
		becomes: "c.answerFault(f, &undrainOrder{}, false)\nif BUG { f.Plan.Verify, f.Plan.Confirm = f.Plan.Verify[:1], f.Plan.Verify[:1] }",
	},
	{
		name: "a maintenance's lost reservation is not missed", file: "internal/core/maintenance/reservations.go", breaks: windowReserved,
		was:     "\tclear(r.shown)\n",
		becomes: "if !BUG { clear(r.shown) }\n",
	},
	{
		name: "a maintenance's reservation is never removed", file: "internal/core/maintenance/reservations.go", breaks: windowRemoved,
		was:     "start(step.UnreserveWindow, cluster.Window{Name: name})",
		becomes: "if !BUG { start(step.UnreserveWindow, cluster.Window{Name: name}) }",
	},
}

// plantedSources gives the text of each file that has bugs in it, by its path.
func plantedSources(t *testing.T) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, p := range plants {
		path, err := filepath.Abs(filepath.Join("..", "..", p.file))
		if err != nil {
			t.Fatal(err)
		}
		if sources[path] == "" {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources[path] = string(data)
		}
		if found := strings.Count(sources[path], p.was); found != 1 {
			t.Errorf("%q cannot be planted: %s has %q %d times, and not once; bring plants_test.go up to date", p.name, p.file, p.was, found)
		}
		edit := strings.ReplaceAll(p.becomes, "BUG", fmt.Sprintf("(plantedBug == %q)", p.name))
		sources[path] = strings.Replace(sources[path], p.was, edit, 1)
	}
	return sources
}

func TestEachPlantStillFitsTheSource(t *testing.T) { plantedSources(t) }
