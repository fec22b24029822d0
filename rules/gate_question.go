package rules

// Question is the gate's input.
type Question struct {
	// Now is in nanoseconds since 1970, as Rego's time functions take it.
	Now      int64        `json:"now"`
	Action   string       `json:"action"`
	Incident GateIncident `json:"incident"`
	Node     GateNode     `json:"node"`
	Counts   Counts       `json:"counts"`
	Limits   Allowance    `json:"limits"`
	History  History      `json:"history"`
	Slurm    Slurm        `json:"slurm"`
	// Job is set when a requeue is about one job. One for all of a node's jobs is asked without it first.
	Job *GateJob `json:"job,omitempty"`
	// Order is set if a person has asked for what leads the incident, and Approval once one has approved this action.
	// A gate that denies with Approval set turns that approver down, and the action goes on waiting.
	Order    *GatePerson `json:"order,omitempty"`
	Approval *GatePerson `json:"approval,omitempty"`

	// Reboots is set for a site's command that is a reboot method, and counts the node's reboots. The gate
	// is then asked about the action reboot too, and the stricter decision holds.
	Reboots *int `json:"-"`
}

// GatePerson is who has ordered or approved.
type GatePerson struct {
	By string `json:"by"`
	// OwnLogin is false for the shared token, whose holder can give any name.
	OwnLogin bool `json:"own_login"`
}

// GateIncident is the incident as the gate sees it, with the fault that leads it.
type GateIncident struct {
	ID       string            `json:"id"`
	Issue    string            `json:"issue"`
	Playbook string            `json:"playbook"`
	Rank     int               `json:"rank"`
	Labels   map[string]string `json:"labels"`
	Observed bool              `json:"observed"`
	Scope    string            `json:"scope"`
	// ByHand: an operator asked for it. Adopts: it takes over somebody else's drain.
	ByHand bool `json:"by_hand"`
	Adopts bool `json:"adopts"`
	// Planned: an operator asked for it, and the node or rack has no fault.
	Planned bool `json:"planned"`
	// Reported: the cloud has accepted a report, and the hardware is not back yet.
	Reported bool `json:"reported"`
}

// GateNode is the node as the gate sees it. For a rack it has no name, and the partitions of all its nodes.
type GateNode struct {
	Name       string   `json:"name"`
	Partitions []string `json:"partitions"`
	Rack       string   `json:"rack"`
	// Out is set when Slurm has it down or drained already, so that a drain takes nothing more away.
	Out bool `json:"out"`
}

// Counts is what the limits are compared with. None includes the action that is being decided.
// For planned work they count every node and action. For a fault they leave out planned work, and
// the nodes that it and tests hold count as available.
type Counts struct {
	Nodes        int `json:"nodes"`
	OutOfService int `json:"out_of_service"`
	// Available is by partition, for those of the node.
	Available map[string]int `json:"available"`
	Rebooting int            `json:"rebooting"`
	Drains    Usage          `json:"drains"`
	Replaces  Usage          `json:"replaces"`
	// OnNode counts this action on this node within its window. For a remedy other than reboot,
	// only earlier incidents count.
	OnNode   int `json:"on_node"`
	Borrowed int `json:"borrowed"`
	// Planned counts the healthy nodes that orders hold.
	Planned int `json:"planned"`
	// Nodes that the action is about: all of them, those with jobs, and those not yet held.
	Involved int `json:"involved"`
	Busy     int `json:"busy"`
	Taking   int `json:"taking"`
	// Parts is by "partition:NAME" and "rack:NAME", for those of the nodes involved.
	Parts map[string]PartCounts `json:"parts"`
}

// PartCounts is the counts of one partition or rack.
type PartCounts struct {
	OutOfService int `json:"out_of_service"`
	Rebooting    int `json:"rebooting"`
	Involved     int `json:"involved"`
	Taking       int `json:"taking"`
}

// Usage is how much of a limit's window is used.
type Usage struct {
	Used int `json:"used"`
	// FreesIn is the seconds until the oldest use leaves the window.
	FreesIn int `json:"frees_in"`
}

// GateJob is the job that a requeue is about.
type GateJob struct {
	ID        string `json:"id"`
	User      string `json:"user"`
	Account   string `json:"account"`
	Partition string `json:"partition"`
	Nodes     int    `json:"nodes"`
	GPUs      int    `json:"gpus"`
	// Restarts is Slurm's count. Requeues counts nodemend's own, within the window of the limit.
	Restarts int `json:"restarts"`
	Requeues int `json:"requeues"`
	// Crashed is set if the job has failed already.
	Crashed bool `json:"crashed"`
}
