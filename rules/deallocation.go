package rules

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

// holdDeallocation enforces the key "deallocate" of limits.yaml, which no file of the gate can waive.
func (l Limits) holdDeallocation(q Question, d Decision) Decision {
	if q.Action != step.Deallocate || !q.Incident.Reported || bool(l.text.Deallocate) || (d.Verdict != Allow && d.Verdict != Wait) {
		return d
	}
	held := Decision{Verdict: Approval, Reason: "the VM must leave its host, and loses what is on its local disks (to stop asking: deallocate: allow in limits.yaml)"}
	if d.Verdict == Wait {
		held.Behind = &d
	}
	return held
}

// allowed is true for the word "allow", and false for "approval".
type allowed bool

func (u *allowed) UnmarshalText(raw []byte) error {
	switch word := Verdict(strings.ToLower(strings.TrimSpace(string(raw)))); word {
	case Allow, Approval:
		*u = word == Allow
		return nil
	}
	return fmt.Errorf("%.40q is neither approval nor allow", raw)
}
