package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/alertmanager/ingest"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/policy/check"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/rules"
)

// evaluation is what a policy makes of one firing alert.
type evaluation struct {
	Node       string     `json:"node"`
	Rack       string     `json:"rack,omitempty"`
	Filesystem string     `json:"filesystem,omitempty"`
	Rule       string     `json:"rule"`
	Issue      string     `json:"issue"`
	Playbook   string     `json:"playbook"`
	Remedies   [][]string `json:"remedies"`
	// Checks are set, in place of the three above, if the rule only has the node checked.
	Checks []string `json:"checks,omitempty"`
	// Maintenance is set in their place if the alert announces the node's maintenance.
	Maintenance bool `json:"maintenance,omitempty"`
}

func evalCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "eval DIR PAYLOAD", Short: "Show what the rules make of an Alertmanager webhook body (- for standard input)",
		Example: "  nodemend policy eval policies webhook.json --why",
		Args:    arguments(2, 2),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	why := cmd.Flags().Bool("why", false, "say for each alert why each rule did or did not match")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		folder, err := s.policyFolder(args[0])
		if err != nil {
			return err
		}
		policy, written := rules.Inspect(folder.files, folder.options)
		if policy == nil {
			return (&reporter{cmd: cmd}).refuse(written.Mistakes.Err())
		}
		delivery, err := readPayload(cmd.InOrStdin(), args[1])
		if err != nil {
			return err
		}
		evaluations, remarks := evaluate(policy, delivery, folder.config.NodeLabels)
		for _, remark := range remarks {
			cmd.PrintErrln(text.Line(remark, 600))
		}
		switch {
		case *why && *asJSON:
			return printJSON(cmd.OutOrStdout(), explainAlerts(policy, written, delivery, folder.config.NodeLabels))
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), evaluations)
		case *why:
			for i, e := range explainAlerts(policy, written, delivery, folder.config.NodeLabels) {
				printExplanation(cmd, i+1, e)
			}
		}
		faults := 0
		for _, e := range evaluations {
			printEvaluation(cmd, e)
			if e.Playbook != "" {
				faults++
			}
		}
		cmd.Printf("%d of %s would raise a fault\n", faults, text.Count(len(delivery.Events), "alert"))
		return nil
	}
	return cmd
}

func readPayload(stdin io.Reader, name string) (store.Delivery, error) {
	var body []byte
	var err error
	if name == standardStream {
		body, err = io.ReadAll(stdin)
	} else {
		body, err = os.ReadFile(name)
	}
	if err != nil {
		return store.Delivery{}, err
	}
	delivery, err := ingest.Decode(text.Decode(body), time.Now())
	if err != nil {
		return delivery, fmt.Errorf("%s: %w", name, err)
	}
	return delivery, nil
}

func evaluate(policy *rules.Policy, delivery store.Delivery, nodeLabels []string) (evaluations []evaluation, remarks []string) {
	evaluations, remarks = []evaluation{}, delivery.Rejected
	if delivery.Truncated > 0 {
		remarks = append(remarks, fmt.Sprintf("the sender cut %s from this group", text.Count(delivery.Truncated, "alert")))
	}
	for _, event := range delivery.Events {
		if event.Status != bus.Firing {
			continue
		}
		event = policy.Aliased(delivery.Source, event)
		event.Node = likelyNode(event, nodeLabels)
		match, err := policy.Match(rules.Subject{Event: event, Source: delivery.Source})
		if err != nil {
			remarks = append(remarks, err.Error())
		}
		if match == nil {
			continue
		}
		if match.Scope != bus.ScopeNode {
			event.Node = ""
		} else if event.Node == "" {
			remarks = append(remarks, fmt.Sprintf("%s matches the rule %s, but no label names one node, so nothing would be done", event.Name, match.Rule))
			continue
		}
		evaluations = append(evaluations, evaluationOf(event, match))
	}
	return evaluations, remarks
}

func evaluationOf(event bus.Event, match *rules.Match) evaluation {
	e := evaluation{Node: event.Node, Rack: match.Key, Rule: match.Rule, Issue: match.Issue, Remedies: [][]string{}}
	if match.Maintenance {
		e.Maintenance = true
		return e
	}
	if match.Inspection != nil {
		e.Checks = rules.Rung{Do: match.Inspection.Checks}.Names()
		return e
	}
	e.Playbook = match.Playbook.Name
	if match.Scope == bus.ScopeFilesystem {
		e.Rack, e.Filesystem = "", cmp.Or(match.Key, event.Labels[step.Mountpoint])
	}
	for _, rung := range match.Playbook.Remedies {
		e.Remedies = append(e.Remedies, rung.Names())
	}
	return e
}

// explanation is why each rule did or did not match one alert.
type explanation struct {
	Alert string `json:"alert"`
	// SeenAs is the name that an alias gives it.
	SeenAs string         `json:"seen_as,omitempty"`
	Node   string         `json:"node"`
	Status bus.Status     `json:"status"`
	Rules  []check.Reason `json:"rules"`
}

func explainAlerts(policy *rules.Policy, written *rules.Outline, delivery store.Delivery, nodeLabels []string) []explanation {
	explanations := []explanation{}
	for _, sent := range delivery.Events {
		event := policy.Aliased(delivery.Source, sent)
		event.Node = likelyNode(event, nodeLabels)
		e := explanation{Alert: sent.Name, Node: event.Node, Status: event.Status, Rules: []check.Reason{}}
		if event.Name != sent.Name {
			e.SeenAs = event.Name
		}
		if event.Status == bus.Firing {
			e.Rules = check.Why(policy, written, rules.Subject{Event: event, Source: delivery.Source})
		}
		explanations = append(explanations, e)
	}
	return explanations
}

func printExplanation(cmd *cobra.Command, number int, e explanation) {
	cmd.Printf("alert %d: %s on %s\n", number, text.Line(e.Alert, 100), text.Line(cmp.Or(e.Node, "no node"), 100))
	if e.SeenAs != "" {
		cmd.Println("  by its alias, the rules see it as", text.Line(e.SeenAs, 100))
	}
	if e.Status != bus.Firing {
		cmd.Println("  it is resolved, and rules see only what fires")
	}
	width := 0
	for _, reason := range e.Rules {
		width = max(width, len(reason.Rule))
	}
	for _, reason := range e.Rules {
		answer := "no "
		if reason.Matched {
			answer = "YES"
		}
		cmd.Println(text.Printable(fmt.Sprintf("  %s %-*s  %s", answer, width, reason.Rule, reason.Why)))
	}
	cmd.Println()
}

// likelyNode stands in for Slurm's list of nodes: it takes the first label that could name one.
func likelyNode(event bus.Event, labels []string) string {
	for _, label := range labels {
		host := cluster.WithoutPort(event.Labels[label])
		if _, err := netip.ParseAddr(host); err == nil || cluster.ValidName(host) {
			return cluster.ShortName(host)
		}
	}
	return ""
}

func printEvaluation(cmd *cobra.Command, e evaluation) {
	if e.Maintenance {
		cmd.Printf("%s: maintenance, by the rule %s\n", e.Node, e.Rule)
		return
	}
	if e.Playbook == "" {
		cmd.Printf("%s: the rule %s has it checked, with no drain: %s\n", e.Node, e.Rule, strings.Join(e.Checks, ", "))
		return
	}
	var ladder []string
	for _, rung := range e.Remedies {
		ladder = append(ladder, strings.Join(rung, " + "))
	}
	about := "rack " + e.Rack
	if e.Filesystem != "" {
		about = "filesystem " + e.Filesystem
	}
	cmd.Printf("%s: %s, by the rule %s; playbook %s: %s\n", cmp.Or(e.Node, text.Line(about, 100)), e.Issue, e.Rule, e.Playbook, strings.Join(append(ladder, "a person"), ", then "))
}
