package rules

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

// Slurm is Slurm's metrics, as rules and the gate see them.
type Slurm struct {
	SlurmFigures
	// Age has the age of each known figure, in seconds.
	Age SlurmFigures `json:"age" expr:"age"`
	// Partitions has those of the node.
	Partitions map[string]SlurmPartition `json:"partitions,omitempty" expr:"partitions"`
}

// SlurmPartition is the metrics of one partition.
type SlurmPartition struct {
	SlurmFigures
	Age SlurmFigures `json:"age" expr:"age"`
}

// SlurmFigures has nil for a figure that is missing or stale. In a rule, ordering nil is an error. The
// gate does not get the key at all, since Rego holds null to be less than any number.
type SlurmFigures struct {
	QueueLength        *float64 `json:"queue_length,omitempty"         expr:"queue_length"`
	HeldJobs           *float64 `json:"held_jobs,omitempty"            expr:"held_jobs"`
	RunningJobs        *float64 `json:"running_jobs,omitempty"         expr:"running_jobs"`
	WaitingUsers       *float64 `json:"waiting_users,omitempty"        expr:"waiting_users"`
	LongestWaitSeconds *float64 `json:"longest_wait_seconds,omitempty" expr:"longest_wait_seconds"`
	MeanWaitSeconds    *float64 `json:"mean_wait_seconds,omitempty"    expr:"mean_wait_seconds"`
	CompletionsPerHour *float64 `json:"completions_per_hour,omitempty" expr:"completions_per_hour"`
	Nodes              *float64 `json:"nodes,omitempty"                expr:"nodes"`
	NodesAvailable     *float64 `json:"nodes_available,omitempty"      expr:"nodes_available"`
	NodesIdle          *float64 `json:"nodes_idle,omitempty"           expr:"nodes_idle"`
	NodesAllocated     *float64 `json:"nodes_allocated,omitempty"      expr:"nodes_allocated"`
	NodesDraining      *float64 `json:"nodes_draining,omitempty"       expr:"nodes_draining"`
	NodesDrained       *float64 `json:"nodes_drained,omitempty"        expr:"nodes_drained"`
	NodesDown          *float64 `json:"nodes_down,omitempty"           expr:"nodes_down"`
}

// ReadsSlurm reports whether a rule or the gate names slurm. A policy that does not can be spared the figures.
func (p *Policy) ReadsSlurm() bool {
	for _, file := range p.gate {
		for _, module := range file.query.Modules() {
			if strings.Contains(module.String(), "slurm") {
				return true
			}
		}
	}
	return slices.ContainsFunc(slices.Concat(p.rules, p.skips), func(r rule) bool {
		return namesSlurm(r.when) || namesSlurm(r.key) ||
			slices.ContainsFunc(r.issue, func(part templatePart) bool { return namesSlurm(part.program) })
	})
}

func namesSlurm(program *vm.Program) bool {
	return program != nil && ast.Find(program.Node(), func(node ast.Node) bool {
		name, ok := node.(*ast.IdentifierNode)
		return ok && (name.Value == "slurm" || name.Value == "$env")
	}) != nil
}
