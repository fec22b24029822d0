package bus

import "time"

// State is where an incident stands.
type State string

// The states of an [Incident].
const (
	Working   State = "working"
	Waiting   State = "waiting"
	Approval  State = "approval"
	Replacing State = "replacing"
	Attention State = "attention"
	Closed    State = "closed"
)

// Wait is the kind of thing that an open [Incident] waits for.
type Wait string

// The kinds of [Wait]. Later releases may add more.
const (
	// WaitStep is for a step that runs and has said nothing yet, and WaitProgress for one that takes longer, such as a reboot.
	WaitStep     Wait = "step"
	WaitProgress Wait = "progress"
	// WaitGate is for a limit or an approval.
	WaitGate Wait = "gate"
	WaitJobs Wait = "jobs"
	// WaitPeers is for the other nodes of a test or a rack.
	WaitPeers Wait = "peers"
	// WaitBackoff is for an outside system that does not answer, or a fresh look at Slurm.
	WaitBackoff Wait = "backoff"
	// WaitInhibited is for a pause, a silence, a maintenance, somebody else's drain, or observe mode.
	WaitInhibited Wait = "inhibited"
	// WaitParent is for the incident of a rack, a filesystem or a test.
	WaitParent Wait = "parent"
	// WaitAlert is for an alert to resolve, or to last.
	WaitAlert  Wait = "alert"
	WaitPerson Wait = "person"
)

// The scopes of an [Incident].
const (
	ScopeNode       = "node"
	ScopeRack       = "rack"
	ScopeFilesystem = "filesystem"
	// ScopeCluster is for one cause that many nodes share, wherever they are.
	ScopeCluster = "cluster"
)

// Incident is all open faults of one node, rack, filesystem or common cause, and the step that their repair has reached.
type Incident struct {
	ID    string `json:"id"`
	Scope string `json:"scope"`
	// Node is empty unless the scope is a node. Rack is empty for a node whose rack is not known.
	Node string `json:"node"`
	Rack string `json:"rack,omitempty"`
	// Filesystem is the mount point that a filesystem's incident is about.
	Filesystem string `json:"filesystem,omitempty"`
	// Holds lists the other nodes that it holds, for its fault or for a test.
	Holds []string `json:"holds,omitempty"`
	// HandedTo lists the incidents that carry on an operator's request for a rack, or one that followed a cancel.
	HandedTo []string `json:"handed_to,omitempty"`
	// Parent is the id of the incident that this one is part of, or that has borrowed its node.
	Parent string `json:"parent,omitempty"`
	// Campaign is the id of the latest campaign that has worked on the node in this incident.
	Campaign string `json:"campaign,omitempty"`
	// EarlierCampaigns has what up to 4 campaigns before that one had found.
	EarlierCampaigns []CampaignResults `json:"earlier_campaigns,omitempty"`
	// Issue and Playbook are those of the fault that leads the repair.
	Issue    string `json:"issue"`
	Playbook string `json:"playbook"`
	State    State  `json:"state"`
	// WaitsFor is empty once it has closed.
	WaitsFor Wait `json:"waits_for,omitempty"`
	// Reason says why it is in that state, in one sentence.
	Reason string `json:"reason"`
	// Next says what happens next, or what a person can do.
	Next string `json:"next,omitempty"`
	// Action is the action that awaits the gate or an approval, and Limit the limit that holds it back.
	Action string `json:"action,omitempty"`
	Limit  string `json:"limit,omitempty"`
	// Stamp changes with each new wait, fault, drain and order, but not from one running step to the next.
	// An order that carries it is refused once it has changed. It is empty once the incident has closed.
	Stamp string `json:"stamp,omitempty"`
	// Away names the outside system that it waits for, because that does not answer.
	Away string `json:"away,omitempty"`
	// Observed is set when nodemend only records what it would do.
	Observed bool `json:"observed,omitempty"`
	// Drained is set once Slurm has shown the drain.
	Drained bool `json:"drained,omitempty"`
	// Kept is set while the node only waits for an operator to undrain it.
	Kept bool `json:"kept,omitempty"`
	// DrainReason is the reason that nodemend gives Slurm, from the moment it decides to drain.
	DrainReason string `json:"drain_reason,omitempty"`
	// Report names the report that the cloud accepted, until the hardware is back. Reports lists them all.
	Report  string   `json:"report,omitempty"`
	Reports []Report `json:"reports,omitempty"`
	// Repairs has an entry for each machine that was found faulty under the node's name.
	Repairs []Repair `json:"repairs,omitempty"`
	// Attended is set once a person has had a hand in it: an order, an approval or a take-over.
	Attended bool `json:"attended,omitempty"`
	// Outcome says how a closed incident ended: mended, transient, unneeded, resolved, taken_over,
	// cancelled, gone, observed, returned or handed_over.
	Outcome string `json:"outcome,omitempty"`

	OpenedAt  time.Time `json:"opened_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ClosedAt  time.Time `json:"closed_at,omitzero"`
	// DrainedAt is when Slurm first showed the drain, for a fault or for a test.
	DrainedAt time.Time `json:"drained_at,omitzero"`

	Faults   []Fault  `json:"faults"`
	Identity Identity `json:"identity,omitzero"`
	// Findings holds the latest result of each check and remedy, oldest first.
	Findings []Finding `json:"findings,omitempty"`
	// Jobs lists up to 100 of the jobs that were on the node since its drain. FreeAt is when the time
	// limits of those still there end; it is left out if there are none, or if one has no limit.
	Jobs   []Job     `json:"jobs,omitempty"`
	FreeAt time.Time `json:"free_at,omitzero"`
}

// Target names what the incident is about, for people.
func (i Incident) Target() string {
	switch i.Scope {
	case ScopeRack:
		return "rack " + i.Rack
	case ScopeFilesystem:
		return "filesystem " + i.Filesystem
	case ScopeCluster:
		return ScopeCluster
	}
	return i.Node
}

// Job is a job that an incident touched.
type Job struct {
	ID   string `json:"id"`
	User string `json:"user"`
}

// Fault is an issue on a node, with the alert that first raised it.
type Fault struct {
	Issue    string            `json:"issue"`
	Playbook string            `json:"playbook"`
	Rule     string            `json:"rule"`
	Alert    string            `json:"alert"`
	Labels   map[string]string `json:"labels,omitempty"`
	Since    time.Time         `json:"since"`
	Firing   bool              `json:"firing"`
	// Source is where that alert came from, such as alertmanager or agent, and Summary is its own text.
	Source  string `json:"source,omitempty"`
	Summary string `json:"summary,omitempty"`
}

// Finding is the result of one step, without its evidence.
type Finding struct {
	At      time.Time `json:"at"`
	Step    string    `json:"step"`
	Verdict string    `json:"verdict"`
	Summary string    `json:"summary"`
	// Rounds counts the runs of a test that a step repeats. Speeds has their lowest, for each GPU or for the whole test.
	Rounds int       `json:"rounds,omitempty"`
	Speeds []float64 `json:"speeds,omitempty"`
	Unit   string    `json:"unit,omitempty"`
}

// CampaignResults is how an [Incident] stood after a campaign, when the next one began on its node.
type CampaignResults struct {
	Campaign string    `json:"campaign"`
	Reason   string    `json:"reason,omitempty"`
	Identity Identity  `json:"identity,omitzero"`
	Findings []Finding `json:"findings,omitempty"`
}

// Identity tells which machine answers to a node's name. What could not be read is empty.
type Identity struct {
	PhysicalHost string `json:"physical_host,omitempty"`
	ResourceID   string `json:"resource_id,omitempty"`
	VMID         string `json:"vm_id,omitempty"`
	VMSize       string `json:"vm_size,omitempty"`
	Rack         string `json:"rack,omitempty"`
	// Clique is the part of the rack that the node reaches by NVLink.
	Clique string `json:"clique,omitempty"`
	BootID string `json:"boot_id,omitempty"`
	GPUs   []GPU  `json:"gpus,omitempty"`
}

// GPU identifies one GPU. Serials can repeat within a node; the UUID does not.
type GPU struct {
	UUID    string `json:"uuid"`
	Serial  string `json:"serial,omitempty"`
	Model   string `json:"model,omitempty"`
	Address string `json:"address,omitempty"`
}
