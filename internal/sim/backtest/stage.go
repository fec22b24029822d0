package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

// MaxNodes bounds the cluster that a backtest makes up.
const MaxNodes = 200_000

// partition holds every node of a cluster that was not recorded.
const partition = "gpu"

// stage is the cluster that a history is replayed on, as it is at the start.
type stage struct {
	settings core.Settings
	policies []*rules.Policy
	poll     *journal.Poll
	// racks are those that the alerts' labels give, by node.
	racks map[string]string
	// nodes has the node of each of the history's alerts, or "".
	nodes       []string
	assumptions []string
}

// newStage takes the recorded cluster if there is one, and otherwise makes one around the known nodes.
func newStage(h *History, o Options, policies []*rules.Policy) (*stage, error) {
	s := &stage{settings: o.Settings, policies: policies, racks: map[string]string{}}
	for _, frame := range h.frames {
		if frame.Settings != nil {
			s.settings = *frame.Settings
		}
		if poll := frame.Poll(); poll != nil && poll.Whole {
			s.poll = poll
			s.assumptions = append(s.assumptions, "The nodes, partitions, racks and settings are the recorded ones. No incident is open at the start, and no earlier fault is known.")
			break
		}
	}
	if s.poll == nil && len(h.frames) > 0 && len(h.occurrences) == 0 {
		return nil, errors.New("the recorded run has no reading of Slurm: either Slurm never answered, or the file has lost its first lines")
	}
	if s.poll == nil {
		if err := s.makeUp(h, o); err != nil {
			return nil, err
		}
	}
	var fleet journal.Fleet
	fleet.Take(s.poll)
	index := cluster.NewIndex(fleet.Nodes)
	for _, a := range h.alerts {
		event := s.aliased(a)
		node := index.Resolve(event, s.settings.NodeLabels)
		rack := event.Labels[s.settings.RackLabel]
		s.nodes = append(s.nodes, node)
		if node != "" && rack != "" && s.racks[node] == "" {
			s.racks[node] = text.Line(rack, 100)
		}
	}
	return s, nil
}

func (s *stage) makeUp(h *History, o Options) error {
	names, size, from := slices.Clone(o.Names), len(o.Names), "by --nodes"
	if size == 0 {
		var faulty, racked int
		names, faulty, racked = s.knownNodes(h)
		switch {
		case o.Nodes > 0 && o.Nodes < faulty:
			return fmt.Errorf("--nodes is %d, but the history has faults on %d nodes: %s", o.Nodes, faulty, text.Line(cluster.Compress(names[:faulty]), 200))
		case o.Nodes > 0:
			size = o.Nodes
		case h.Nodes > 0 && h.Nodes >= faulty:
			size = min(h.Nodes, MaxNodes)
			from = h.NodesFrom + "; give --nodes if that is wrong"
		case len(s.settings.RackOf) > 0:
			size = len(names)
			from = "those that the racks file or the alerts name; give --nodes if that is wrong"
		default:
			size = max(len(names), 1)
			from = "only those that the alerts name, which makes each limit in percent too tight; give --nodes"
		}
		if left := faulty + racked - size; left > 0 {
			s.assumptions = append(s.assumptions, fmt.Sprintf("The cluster has no room for %s of the racks file, so some racks are too small.", text.Count(left, "node")))
		}
	}
	s.assumptions = append(s.assumptions, fmt.Sprintf("The cluster has %s (%s).", text.Count(size, "node"), from),
		fmt.Sprintf("All nodes are in the partition %q, and nobody else takes any out. A node's rack is from the racks file, or its alerts' label %q.", partition, s.settings.RackLabel))
	if racks := s.racksOnlyInLabels(h); len(racks) > 0 {
		s.assumptions = append(s.assumptions, "A rack that is known only from labels has only the nodes whose alerts carry its label, so a fault of the whole rack takes out too few; list these in a racks file: "+
			text.Line(strings.Join(racks, ", "), 200)+".")
	}
	var nodes []cluster.Node
	for i := range size {
		name := fmt.Sprintf("never-faulty-%d", i)
		if i < len(names) {
			name = names[i]
		}
		nodes = append(nodes, cluster.Node{Name: name, State: stateIdle, Partitions: []string{partition}})
	}
	s.poll = journal.WholePoll(cluster.Snapshot{Nodes: nodes})
	return nil
}

// knownNodes names the nodes in the order in which they get a place in the cluster: those with a fault,
// the others of the racks file, and the others that an alert names. The racks file's spelling wins.
func (s *stage) knownNodes(h *History) (names []string, faulty, racked int) {
	listed := slices.Sorted(maps.Keys(s.settings.RackOf))
	inFile := indexOf(listed)
	var listedFaulty, otherFaulty, hosts []string
	isFaulty := map[string]bool{}
	for _, a := range h.alerts {
		host := s.hostOf(s.aliased(a))
		name := inFile.Find(host)
		host = cmp.Or(name, host)
		hosts = append(hosts, host)
		if isFaulty[host] || !slices.ContainsFunc(s.policies, func(p *rules.Policy) bool { return s.matches(p, a, host) }) {
			continue
		}
		isFaulty[host] = true
		if name != "" {
			listedFaulty = append(listedFaulty, name)
		} else {
			otherFaulty = append(otherFaulty, host)
		}
	}
	taken := map[string]bool{}
	take := func(more []string) (added int) {
		for _, name := range more {
			if !taken[name] {
				names = append(names, name)
				taken[name] = true
				added++
			}
		}
		return added
	}
	faulty = take(slices.Sorted(slices.Values(slices.Concat(listedFaulty, distinctNodes(otherFaulty)))))
	racked = take(listed)
	placed := indexOf(names)
	take(distinctNodes(slices.DeleteFunc(hosts, func(host string) bool { return placed.Find(host) != "" })))
	return names, faulty, racked
}

func indexOf(names []string) cluster.Index {
	nodes := make([]cluster.Node, len(names))
	for i, name := range names {
		nodes[i].Name = name
	}
	return cluster.NewIndex(nodes)
}

func (s *stage) racksOnlyInLabels(h *History) []string {
	racks := map[string]bool{}
	for _, a := range h.alerts {
		racks[s.aliased(a).Labels[s.settings.RackLabel]] = true
	}
	for _, rack := range s.settings.RackOf {
		delete(racks, rack)
	}
	delete(racks, "")
	return slices.Sorted(maps.Keys(racks))
}

// aliased gives an alert the labels that any of the policies does, since all are replayed on one cluster.
func (s *stage) aliased(a alert) bus.Event {
	event := a.event
	for _, policy := range s.policies {
		event.Labels = policy.Aliased(a.source, event).Labels
	}
	return event
}

// hostOf is the name that Slurm might know the event's node by, or "".
func (s *stage) hostOf(event bus.Event) string {
	spellings := []string{event.Node}
	for _, label := range s.settings.NodeLabels {
		if event.Node == "" {
			spellings = append(spellings, event.Labels[label])
		}
	}
	for _, spelling := range spellings {
		if host := strings.TrimSuffix(cluster.WithoutPort(spelling), "."); cluster.ValidName(host) {
			return host
		}
	}
	return ""
}

func (s *stage) matches(policy *rules.Policy, a alert, node string) bool {
	event := policy.Aliased(a.source, a.event)
	event.Node = node
	rack := cmp.Or(s.settings.RackOf[node], event.Labels[s.settings.RackLabel])
	match, _ := policy.Match(rules.Subject{Event: event, Source: a.source, Partitions: []string{partition}, Rack: rack}) // the replay tells of a rule that fails
	return match != nil && !core.IsOwnAlert(event.Labels)
}

// distinctNodes joins the spellings of one node: any letter case, with its domain or without. Hosts
// that differ only by their domains stay apart.
func distinctNodes(hosts []string) []string {
	spellings := map[string]map[string]string{} // by short name, then in lower case
	for _, host := range hosts {
		short := cluster.ShortName(host)
		if spellings[short] == nil {
			spellings[short] = map[string]string{}
		}
		if folded := strings.ToLower(host); spellings[short][folded] == "" || host == folded {
			spellings[short][folded] = host
		}
	}
	var names []string
	for short, all := range spellings {
		switch plain := all[short]; {
		case short == "":
		case len(all) == 1 && plain == "":
			names = append(names, short)
		case len(all) <= 2 && plain != "":
			names = append(names, plain)
		default:
			names = slices.AppendSeq(names, maps.Values(all))
		}
	}
	slices.Sort(names)
	return names
}
