package slurm

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// parseNode reads one record, and reports whether it has a Comment or an Extra.
func parseNode(line []byte, words interned) (node cluster.Node, freeText, ok bool) {
	// The fields that people write all come after AllocTRES, and so cannot pose as those before it.
	const divide = " AllocTRES="
	tail, whole := after(line, divide)
	head := bytes.TrimSuffix(line[:len(line)-len(tail)], []byte(divide))
	name, _ := field(head, "NodeName=")
	state, _ := field(head, " State=")
	if !whole || !bytes.HasPrefix(head, []byte("NodeName=")) || len(name) == 0 || len(state) == 0 {
		return cluster.Node{}, false, false
	}
	node = nodeInState(string(name), words.of(state))
	// Most nodes have their name as both host name and address, and those then share one string.
	hostField := func(key string) string {
		if value, _ := field(head, key); !bytes.Equal(value, name) {
			return string(value)
		}
		return node.Name
	}
	node.Hostname, node.Address = hostField(" NodeHostName="), hostField(" NodeAddr=")
	if partitions, _ := field(head, " Partitions="); len(partitions) > 0 {
		node.Partitions = strings.Split(words.of(partitions), ",")
	}
	gres, _ := field(head, " Gres=")
	node.Gres = withoutSockets(unlessNull(words.of(gres)))
	bootTime, _ := field(head, " BootTime=")
	slurmdStart, _ := field(head, " SlurmdStartTime=")
	node.BootTime, node.SlurmdStart = parseTime(string(bootTime)), parseTime(string(slurmdStart))

	if reason, hasReason := after(tail, " Reason="); hasReason && !hasFreeText(tail[:len(tail)-len(reason)]) {
		node.Reason, node.ReasonBy, node.ReasonAt = parseReason(reason)
	}
	return node, hasFreeText(tail), true
}

// suspendTimeOf looks only before CfgTRES, where no person writes.
func suspendTimeOf(line []byte) (value []byte, shown bool) {
	tail, _ := after(line, " CfgTRES=")
	return field(line[:len(line)-len(tail)], " SuspendTime=")
}

var gresSockets = regexp.MustCompile(`\(S:[^)]*\)`)

// withoutSockets drops what Slurm only learns when a node registers, as in gpu:8(S:0-1), so that
// nodes of one kind read the same whether they are up or not.
func withoutSockets(gres string) string {
	if !strings.Contains(gres, "(") {
		return gres
	}
	return gresSockets.ReplaceAllString(gres, "")
}

func hasFreeText(fields []byte) bool {
	_, comment := after(fields, " Comment=")
	_, extra := after(fields, " Extra=")
	return comment || extra
}

// reasonIndent is what scontrol prints in place of a newline in a reason.
const reasonIndent = "        "

var (
	// reasonStamp follows the reason's first line. What comes next tells it from one that was pasted into the text.
	reasonStamp = regexp.MustCompile(` \[([^\[\]]+)@([0-9][0-9T:-]*)\]($| [A-Z]\w*=|` + reasonIndent + `)`)
	afterReason = regexp.MustCompile(` (Comment|Extra|InstanceId|InstanceType|ReservationName|TLSCertLastRenewal|Topology)=`)
)

// parseReason reads from after "Reason=" to the record's end. It joins a reason's lines with spaces.
func parseReason(rest []byte) (reason, user string, at time.Time) {
	stamp := reasonStamp.FindSubmatchIndex(rest)
	if stamp == nil {
		return joinReasonLines(rest), "", time.Time{}
	}
	reason, user = string(rest[:stamp[0]]), string(rest[stamp[2]:stamp[3]])
	if more := rest[stamp[6]:]; bytes.HasPrefix(more, []byte(reasonIndent)) {
		reason += joinReasonLines(more)
	}
	return reason, user, parseTime(string(rest[stamp[4]:stamp[5]]))
}

func joinReasonLines(rest []byte) string {
	if next := afterReason.FindIndex(rest); next != nil {
		rest = rest[:next[0]]
	}
	return strings.ReplaceAll(string(rest), reasonIndent, " ")
}

// interned keeps one copy of each word that thousands of nodes share.
type interned map[string]string

func (words interned) of(b []byte) string {
	word, ok := words[string(b)]
	if !ok {
		word = string(b)
		words[word] = word
	}
	return word
}
