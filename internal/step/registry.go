package step

import (
	"maps"
	"slices"
)

// Definition is all that a built-in step declares. The policy loader, the schemas, the wiring, the agent,
// the simulated cluster, check and doctor read it, and keep no list of their own.
type Definition struct {
	Name string
	Spec
	Traits
	// Internal keeps the step out of the catalog: only nodemend's own code can ask for it.
	Internal bool

	Where Place
	// Uses names the probe that the executor runs, on one node or several, to carry out the step.
	Uses string
	// SpansNodes marks a check that runs once across a rack's nodes, and not once on each.
	SpansNodes bool
	// Needs are the programs and rights that doctor looks for on a node.
	Needs []Need
	// Baselines are the keys of a SKU without which the check can never pass.
	Baselines []string

	// Slow keeps a check out of nodemend check unless it is named, and out of the agent's.
	Slow bool
	// NoWatch, for a check that watches a node for a while, holds the arguments that make it answer at once.
	NoWatch map[string]string
	// PassesOnOldAgent is for a check that the shipped playbooks took up after agents were released without it.
	// Such a pass clears no alert.
	PassesOnOldAgent bool

	// VerifiedBy lists the checks that can see whether the action worked, the best first. Nil means any.
	VerifiedBy []string
	// CountsIfUnknown makes the action count as tried even if it answers Unknown, as a site's command does.
	CountsIfUnknown bool
	// GivesWay makes the action fail where it can never run, so that the next rung follows and no person is asked.
	GivesWay bool
	// LargeAnswer lets an agent's answer fill a whole message. It is for an internal step, whose result is not stored.
	LargeAnswer bool
}

// Dispensable reports whether a repair goes on if a node lacks what the step needs.
func (d Definition) Dispensable() bool { return d.GivesWay || d.Prepares }

// Place is where a step does its work.
type Place string

// The values of Place.
const (
	// OnNode is through ssh or the agent. On Kubernetes that reaches the pod's host.
	OnNode Place = "node"
	// OnClient is where the shared filesystems are mounted: the node, or on Kubernetes its pod.
	OnClient Place = "client"
	// OnServer is beside nodemend, and needs no transport.
	OnServer Place = "server"
)

// registry is written only while packages are initialised.
var registry = map[string]Definition{}

// Register adds a built-in step. Call it from init, in the step's own file. It panics on a bad definition.
func Register(d Definition) {
	if _, taken := registry[d.Name]; taken || slices.Contains(coreSteps, d.Name) {
		panic("the step name " + d.Name + " is taken")
	}
	if d.Name == "" || d.Kind == KindEither || d.Where == "" {
		panic("the step " + d.Name + " needs a name, a kind and a place")
	}
	registry[d.Name] = d
}

// Lookup returns the definition of a built-in step, or an empty one. Package probe registers the steps
// that run on nodes, so a package that asks about those imports it.
func Lookup(name string) Definition { return registry[name] }

// Definitions returns every built-in step, by name.
func Definitions() []Definition {
	var all []Definition
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		all = append(all, registry[name])
	}
	return all
}

// IsProbe reports whether one call of a probe, at the place, carries out the step.
func (d Definition) IsProbe(at Place) bool { return d.Where == at && d.Uses == "" }

// Need is a program that a step runs on the node.
type Need struct {
	As Privilege
	// Command is the program. For sudo it has its arguments too, since a sudoers file lists them.
	Command string
	// Tool, in place of Command, is the key of nodes.tools that holds the program's path.
	Tool string
	// Optional means that another program stands in if this one is missing.
	Optional bool
}

// Privilege is the way in which a program is run.
type Privilege string

// The values of Privilege. The readiness probe sends them to its script.
const (
	AsUser Privilege = "self"
	AsRoot Privilege = "root"
	// InRootShell needs the right to run sh as root.
	InRootShell Privilege = "load"
)

// Programs returns the needs of a step that runs the commands with one privilege.
func Programs(as Privilege, commands ...string) []Need {
	needs := make([]Need, len(commands))
	for i, command := range commands {
		needs[i] = Need{As: as, Command: command}
	}
	return needs
}
