package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/step"
)

// The verdicts of a node in an acceptance.
const (
	Accepted = "pass"
	Rejected = "fail"
	// Undecided has stopped for a person, though no test has failed.
	Undecided = "unknown"
	UnderTest = "testing"
	NotTested = "not tested"
)

// Acceptance is what a campaign's tests have found of each of its nodes.
type Acceptance struct {
	Campaign string       `json:"campaign"`
	OpenedAt time.Time    `json:"opened_at"`
	EndedAt  time.Time    `json:"ended_at,omitzero"`
	Nodes    []TestedNode `json:"nodes"`
}

// TestedNode is one node of an acceptance.
type TestedNode struct {
	Node    string `json:"node"`
	Verdict string `json:"verdict"`
	// Why goes with any verdict but a pass.
	Why      string        `json:"why,omitempty"`
	Incident string        `json:"incident,omitempty"`
	Rack     string        `json:"rack,omitempty"`
	Identity bus.Identity  `json:"identity,omitzero"`
	Tests    []bus.Finding `json:"tests,omitempty"`
}

// AcceptanceOf takes the incidents of the campaign's nodes, oldest first. Only the campaign can say that a node has passed.
func AcceptanceOf(k campaign.View, incidents []bus.Incident) Acceptance {
	latest := map[string]bus.Incident{}
	for _, incident := range incidents {
		// A node that did not pass keeps its incident, in which other campaigns may have worked too.
		if i := slices.IndexFunc(incident.EarlierCampaigns, func(r bus.CampaignResults) bool { return r.Campaign == k.ID }); i >= 0 {
			own := incident.EarlierCampaigns[i]
			incident.Reason, incident.Identity, incident.Findings = own.Reason, own.Identity, own.Findings
		} else if incident.Campaign != k.ID {
			continue
		}
		incident.Findings = slices.DeleteFunc(slices.Clone(incident.Findings), func(f bus.Finding) bool { return f.At.Before(k.OpenedAt) })
		latest[incident.Node] = incident
	}
	a := Acceptance{Campaign: k.ID, OpenedAt: k.OpenedAt, EndedAt: k.EndedAt}
	for _, g := range k.Groups {
		names, _ := cluster.ExpandReadable(g.Nodes)
		for _, name := range names {
			incident := latest[name]
			n := TestedNode{Node: name, Incident: incident.ID, Rack: incident.Rack, Identity: incident.Identity, Tests: incident.Findings}
			n.Verdict, n.Why = verdictAt(g.Place, incident)
			a.Nodes = append(a.Nodes, n)
		}
	}
	slices.SortFunc(a.Nodes, func(x, y TestedNode) int { return cluster.CompareNames(x.Node, y.Node) })
	return a
}

func verdictAt(place campaign.Place, incident bus.Incident) (verdict, why string) {
	switch place.Stage {
	case campaign.Done:
		return Accepted, ""
	case campaign.Working:
		return UnderTest, incident.Reason
	case campaign.Failed:
		// A step's own finding comes after those of its parts, and says more.
		for _, f := range slices.Backward(incident.Findings) {
			if f.Verdict == string(step.Fail) {
				return Rejected, f.Step + ": " + f.Summary
			}
		}
		return Undecided, incident.Reason
	}
	return NotTested, place.Why
}

// Count counts the nodes with the verdict.
func (a Acceptance) Count(verdict string) (count int) {
	for _, n := range a.Nodes {
		if n.Verdict == verdict {
			count++
		}
	}
	return count
}

// GPUs gives the GPU of each of a test's speeds. It is nil for a speed of the whole node or group.
func (n TestedNode) GPUs(test bus.Finding) []bus.GPU {
	if len(test.Speeds) != len(n.Identity.GPUs) || test.Unit != (step.Measure{Key: step.KeyGEMM}).Unit() {
		return nil
	}
	return n.Identity.GPUs
}

// Serials lists those of the GPUs. The prefix keeps a spreadsheet from taking one for a number, and rounding it.
func Serials(gpus ...bus.GPU) string {
	var serials []string
	for _, gpu := range gpus {
		if gpu.Serial != "" && !slices.Contains(serials, "SN "+gpu.Serial) {
			serials = append(serials, "SN "+gpu.Serial)
		}
	}
	return strings.Join(serials, " ")
}

// WriteCSV writes a row for each node's verdict, and one for each of its tests, or for each GPU in a test.
func (a Acceptance) WriteCSV(w io.Writer) error {
	s := sheet{{"node", "rack", "host", "test", "verdict", "rounds", "gpu", "gpu_serial", "gpu_uuid", "lowest_speed", "unit", "time", "detail"}}
	for _, n := range a.Nodes {
		s = append(s, n.row("acceptance", n.Verdict, "", "", Serials(n.Identity.GPUs...), "", "", "", "", n.Why))
		for _, test := range n.Tests {
			s = append(s, n.rowsOf(test)...)
		}
	}
	return csv.NewWriter(w).WriteAll(s)
}

func (n TestedNode) rowsOf(test bus.Finding) (rows [][]string) {
	rounds, at := strconv.Itoa(max(1, test.Rounds)), test.At.UTC().Format(time.RFC3339)
	if test.Verdict == step.Skipped {
		rounds = "0"
	}
	gpus := n.GPUs(test)
	for i := range max(1, len(test.Speeds)) {
		var index, speed string
		var gpu bus.GPU
		if len(test.Speeds) > 0 {
			speed = strconv.FormatFloat(test.Speeds[i], 'f', 1, 64)
		}
		if len(test.Speeds) > 1 || gpus != nil {
			index = strconv.Itoa(i)
		}
		if gpus != nil {
			gpu = gpus[i]
		}
		rows = append(rows, n.row(test.Step, test.Verdict, rounds, index, Serials(gpu), gpu.UUID, speed, test.Unit, at, test.Summary))
	}
	return rows
}

func (n TestedNode) row(values ...string) []string {
	row := slices.Concat([]string{n.Node, n.Rack, n.Identity.PhysicalHost}, values)
	for i, value := range row {
		row[i] = inert(value)
	}
	return row
}
