package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/alertmanager/ingest"
	"github.com/nodemend/nodemend/internal/alertmanager/pager"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/responders/notify"
	"github.com/nodemend/nodemend/rules"
)

const (
	sourceAlertmanager = "alertmanager"
	// maxListed bounds the findings of one check about alerts.
	maxListed = 5

	noAlertmanager blocked = "alertmanager.url is not set, so today's alerts cannot be read"
)

// alerting is what Alertmanager holds.
type alerting struct {
	members  []notify.Member
	firing   []notify.Firing
	silences core.Silences
}

// readAlertmanager gives what the members that answer hold, together with the others' error.
func (x *exam) readAlertmanager(ctx context.Context) (held alerting, _ error) {
	am := x.config.Alertmanager
	if len(am.URLs) == 0 {
		return held, noAlertmanager
	} else if am.SendOnly {
		return held, blocked("alertmanager.read is false, and doctor sends nothing")
	}
	if _, err := am.Token.Read(); err != nil {
		return held, err
	}
	reader, err := notify.NewReader(notify.Settings{URLs: am.URLs, Token: am.Token.Read})
	if err != nil {
		return held, err
	}
	var reading sync.WaitGroup
	var membersErr, silencesErr error
	reading.Go(func() { held.members, membersErr = reader.Members(ctx) })
	reading.Go(func() { held.silences, silencesErr = ingest.ReadSilences(ctx, reader) })
	held.firing, err = reader.Alerts(ctx)
	reading.Wait()
	held.firing = slices.DeleteFunc(held.firing, func(a notify.Firing) bool { return core.IsOwnAlert(a.Labels) })
	return held, cmp.Or(err, silencesErr, membersErr)
}

// routedHere takes every alert for nodemend's, unless the configuration names its receiver.
func (x *exam) routedHere(a notify.Firing) bool {
	return x.config.Alertmanager.Receiver == "" || slices.Contains(a.Receivers, x.config.Alertmanager.Receiver)
}

func eventOf(a notify.Firing) bus.Event {
	return bus.Event{At: a.StartsAt, Name: a.Labels["alertname"], Status: bus.Firing, Labels: a.Labels}
}

func (x *exam) checkAlertmanager(context.Context) findings {
	const addRoute = "add the route and the receiver of alertmanager-snippet.yml to Alertmanager's configuration"
	held, err := x.alertmanager()
	if err != nil {
		return skippedOrFailed(err, "check that Alertmanager runs, and alertmanager.url and token_file")
	}
	if receiver := x.config.Alertmanager.Receiver; receiver != "" {
		if routed, err := ingest.HasRoute(held.members, receiver); err != nil {
			return failedWith(err, "check that alertmanager.url is Alertmanager's")
		} else if !routed {
			return failed(fmt.Sprintf("no route leads to the receiver %q", receiver), "correct alertmanager.receiver, or "+addRoute)
		}
	}
	if slices.ContainsFunc(held.members, func(m notify.Member) bool { return !strings.Contains(m.Config, "webhook_configs") }) {
		return failed("it has no webhook receiver, so no alert reaches nodemend", connectHint+addRoute)
	}
	return passed("it has %s firing, and %s", text.Count(len(held.firing), "alert"), text.Count(len(held.silences.All), "silence"))
}

func (x *exam) checkInhibitRules(context.Context) findings {
	held, err := x.alertmanager()
	if err != nil {
		return skipped("Alertmanager's configuration cannot be read")
	}
	if !pager.HasInhibitRules(held.members) {
		return warned("Alertmanager lacks nodemend's inhibit rules, so a node's alerts can page while nodemend reboots it",
			connectHint+"add the inhibit_rules of alertmanager-snippet.yml to each Alertmanager's configuration")
	}
	return passed("nodemend's own reboots page nobody")
}

func (x *exam) checkLabels(context.Context) findings {
	held, err := x.alertmanager()
	alerts := held.firing
	if len(alerts) == 0 {
		why := "no alert is firing, so there are none to try"
		if err != nil {
			why = "today's alerts cannot be read"
		}
		return x.droppedByServer().or(skipped(why))
	}
	snapshot, err := x.snapshot()
	if err != nil {
		return skipped(string(noSlurm))
	}
	p, err := x.policy()
	if err != nil {
		return skipped(string(noPolicy))
	}
	index := cluster.NewIndex(snapshot.Nodes)
	placed, matched := 0, 0
	lost := map[string][]bus.Event{}
	elsewhere := map[string]bool{}
	for _, alert := range alerts {
		event := p.Aliased(sourceAlertmanager, eventOf(alert))
		if event.Node = index.Resolve(event, x.config.NodeLabels); event.Node != "" {
			placed++
		}
		match, _ := p.Match(rules.Subject{Event: event, Source: sourceAlertmanager}) // the preview tells of a rule's error
		if match == nil {
			continue
		}
		matched++
		if !x.routedHere(alert) {
			elsewhere[text.Line(alert.Labels["alertname"], 100)] = true
		} else if event.Node == "" && match.Scope == bus.ScopeNode {
			lost[event.Name] = append(lost[event.Name], event)
		}
	}
	var found findings
	for _, name := range slices.Sorted(maps.Keys(lost))[:min(len(lost), maxListed)] {
		found = append(found, x.unplaced(lost[name], index)...)
	}
	if len(elsewhere) > 0 {
		found = append(found, warned("these match a rule, and no route takes them to nodemend: "+strings.Join(slices.Sorted(maps.Keys(elsewhere)), ", "),
			"if they are this cluster's, widen the route to the receiver "+x.config.Alertmanager.Receiver)...)
	}
	return found.or(passed("of %s, %d name a node of Slurm's and %d match a rule; none that matches is lost", text.Count(len(alerts), "alert"), placed, matched))
}

// unplaced describes alerts of one name by the first, and looks for a label that would have placed it.
func (x *exam) unplaced(events []bus.Event, index cluster.Index) findings {
	first := events[0]
	var tried []string
	for _, label := range x.config.NodeLabels {
		if value := first.Labels[label]; value != "" {
			tried = append(tried, fmt.Sprintf("%s=%.80q", label, value))
		}
	}
	if len(tried) == 0 {
		tried = []string{"it has none of the labels " + strings.Join(x.config.NodeLabels, ", ")}
	}
	problem := fmt.Sprintf("%s (%s) matches a rule and names no node of Slurm's: %s", text.Line(first.Name, 100), text.Count(len(events), "alert"), strings.Join(tried, ", "))
	for _, label := range slices.Sorted(maps.Keys(first.Labels)) {
		if node := index.Find(first.Labels[label]); node != "" {
			return failed(problem, fmt.Sprintf("add %.80q to nodes.labels: it names %s", label, node))
		}
	}
	return failed(problem, "in Prometheus, give the alert a label node with Slurm's name, host name or address of the node")
}

// droppedByServer stands in for Alertmanager's list.
func (x *exam) droppedByServer() (found findings) {
	s, _ := x.server() // its own check tells of an error
	if s == nil {
		return nil
	}
	for _, notice := range slices.Backward(s.Notices) {
		if notice.Fate == core.FateUnknownNode && time.Since(notice.Last) < 24*time.Hour && len(found) < maxListed {
			found = append(found, warned(fmt.Sprintf("at %s, %s", text.Time(notice.Last), notice.Text),
				"add the label that names the node to nodes.labels, or give the alert a label node in Prometheus")...)
		}
	}
	return found
}
