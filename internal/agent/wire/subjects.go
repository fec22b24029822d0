// Package wire is what agents and the controller say to each other.
//
// An agent may be a release behind. So fields are added and never renamed, unknown ones are ignored,
// and Version goes up only when ignoring something would do harm.
package wire

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Version is the newest version of these messages that this release reads, and the one that it writes.
const Version = 1

// The node's name ends each subject, since it may hold dots: no node's pattern then covers another's.
const (
	// SubjectHeartbeat is followed by the node whose agent sends a [Heartbeat].
	SubjectHeartbeat = "nodemend.agent.heartbeat."
	// SubjectCall is followed by the node whose agent gets a [Call].
	SubjectCall = "nodemend.agent.call."

	subjectAnswer = "nodemend.agent.answer."
	subjectInbox  = "nodemend.agent.inbox."
)

// AnswerSubject is where a node's agent answers the call with this id.
func AnswerSubject(id, node string) string { return subjectAnswer + id + "." + node }

// InboxSubject is where a node's agent gets the reply to its own message with this id.
func InboxSubject(id, node string) string { return subjectInbox + id + "." + node }

// IsInboxOf reports whether a reply subject is the node's own. NATS lets a publisher name any.
func IsInboxOf(subject, node string) bool {
	rest, isInbox := strings.CutPrefix(subject, subjectInbox)
	_, owner, _ := strings.Cut(rest, ".")
	return isInbox && owner == node
}

// ValidNode reports whether name means one node, to Slurm and at the end of a subject.
func ValidNode(name string) bool {
	return cluster.ValidName(name) && !slices.Contains(strings.Split(name, "."), "")
}
