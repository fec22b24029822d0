package bus

import "time"

// Change is published after each commit that changes an incident. It holds the whole incident, and
// the entries that this commit added to its timeline.
type Change struct {
	Version int `json:"version"`
	// Sequence counts an incident's changes from 1, so that a subscriber can notice a gap.
	Sequence int `json:"sequence"`
	Incident
	Entries []Entry `json:"entries,omitempty"`
}

// The kinds of [Entry]. Later releases may add more.
const (
	KindAlert    = "alert"
	KindRule     = "rule"
	KindPlan     = "plan"
	KindGate     = "gate"
	KindCheck    = "check"
	KindAction   = "action"
	KindSlurm    = "slurm"
	KindOperator = "operator"
	KindState    = "state"
)

// OrderDropped is the verdict of an operator entry that says why an accepted order was not carried out.
const OrderDropped = "dropped"

// Entry is one line of an incident's timeline.
type Entry struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	Text string    `json:"text"`
	// Step and Verdict are set for gate, check and action. For operator, see [OrderDropped].
	Step    string `json:"step,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	// By and Order are set for operator. By is the name of the login, or with the shared token, the name that the
	// caller gave. Order is the command.
	By    string `json:"by,omitempty"`
	Order string `json:"order,omitempty"`
	// Revision identifies the policy that was live.
	Revision string     `json:"revision,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// Evidence is one command, file or request, and what came of it. Output comes from outside: treat it as text.
type Evidence struct {
	Command string `json:"command"`
	Exit    int    `json:"exit,omitempty"`
	Output  string `json:"output,omitempty"`
}
