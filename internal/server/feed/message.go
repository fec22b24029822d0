package feed

import (
	"maps"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	maxGroups = 20
	// These are in bytes, before escaping.
	maxName     = 100
	maxSentence = 400
)

// Message is what a template is given. Sites' templates name its fields, so they stay.
type Message struct {
	// Groups has first those that need a person, and is otherwise in the order of events.
	Groups []Group `json:"groups"`
	// LeftOut counts the news for which there was no room.
	LeftOut int       `json:"left_out"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	// Text is what the template nodemend.text gave, for nodemend.body.
	Text string `json:"text"`
}

// Group is one thing that happened to one or more nodes, racks, filesystems or jobs.
type Group struct {
	Title       string `json:"title"`
	Kind        string `json:"kind"`
	Step        string `json:"step,omitempty"`
	Result      string `json:"result,omitempty"`
	Issue       string `json:"issue,omitempty"`
	Observed    bool   `json:"observed"`
	NeedsPerson bool   `json:"needs_person"`
	Targets     string `json:"targets"`
	Count       int    `json:"count"`
	// First is the target that Incident, Detail and Next are about.
	First    string `json:"first"`
	Incident string `json:"incident"`
	Detail   string `json:"detail"`
	Next     string `json:"next,omitempty"`
	// URL leads to that incident on the web page.
	URL string `json:"url,omitempty"`
}

// slackEscapes keeps text from becoming a mention or a link. The zero-width spaces are for receivers
// that take Slack's JSON and also act on a bare @channel or URL.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "://", ":\u200b//", "](", "]\u200b(")

func messageOf(b batch, forSlack bool) Message {
	clean := func(s string, limit int) string {
		s = text.Line(s, limit)
		if forSlack {
			return slackEscapes.Replace(s)
		}
		return s
	}
	m := Message{Groups: []Group{}, LeftOut: b.leftOut, From: b.first.UTC(), To: b.last.UTC()}
	for _, urgent := range []bool{true, false} {
		for _, s := range b.stories {
			switch {
			case s.needsPerson() != urgent:
			case len(m.Groups) == maxGroups:
				m.LeftOut += len(s.targets)
			default:
				m.Groups = append(m.Groups, Group{
					Title: clean(s.title(), maxName), Kind: s.kind, Step: clean(s.step, maxName), Result: clean(s.result, maxName),
					Issue: clean(s.issue, maxName), Observed: s.observed, NeedsPerson: urgent,
					Targets: clean(cluster.ListTargets(maps.Keys(s.targets)), maxSentence), Count: len(s.targets),
					First: clean(s.about, maxName), Incident: s.incident, Detail: clean(s.detail, maxSentence), Next: clean(s.next, maxSentence),
				})
			}
		}
	}
	return m
}

var pastTense = map[string]string{
	step.Drain: "Drained", step.Redrain: "Drained again", step.Reboot: "Rebooted", step.Replace: "Hardware is back",
	step.Requeue: "Requeued jobs", step.RestartJob: "Restarted a job", step.Remount: "Remounted", step.Deallocate: "Moved to another host",
}

func (t topic) title() string {
	switch {
	case t.kind == kindAttention:
		return "Needs a person"
	case t.kind == kindApproval:
		return "Needs approval to " + t.step
	case t.kind == kindHeld:
		return "The limit " + t.result + " holds back " + t.step
	case t.kind == kindReported:
		return "Reported for replacement"
	case t.kind == kindJob:
		return jobTitles[bus.RecoveryState(t.result)]
	case t.kind == kindOrder:
		return "By hand"
	case t.kind == kindClosed:
		return "Closed, " + strings.ReplaceAll(t.result, "_", " ")
	case t.result == resultWould:
		return "Would run " + t.step
	case t.result == string(step.Fail):
		return "Failed at " + t.step
	case pastTense[t.step] != "":
		return pastTense[t.step]
	}
	return "Ran " + t.step
}
