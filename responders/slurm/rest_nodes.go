package slurm

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// everyNode includes the nodes of hidden partitions, and those in state FUTURE.
	everyNode = "?flags=ALL&flags=FUTURE"

	// slurmrestd gives one node or all. A request for one costs as much as about singleReadCost nodes of the whole list.
	singleReadCost = 8
	// Up to fewNodes are asked for one by one, however small the cluster is.
	fewNodes          = 32
	singleReadsAtOnce = 8
	// singleReadsLimit is when the rest are given up for the whole list, as under slurmctld's rate limit.
	singleReadsLimit = 5 * time.Second
)

var errReadsTooSlow = errors.New("the nodes take too long to read one by one")

type restNode struct {
	Name, Hostname, Address string
	State, Partitions       []string
	Reason, Gres            string
	ReasonBy                string     `json:"reason_set_by_user"`
	ReasonAt                restNumber `json:"reason_changed_at"`
	BootTime                restNumber `json:"boot_time"`
	SlurmdStart             restNumber `json:"slurmd_start_time"`
	SuspendTime             restNumber `json:"suspend_time"`
}

func parseRESTNodes(body []byte) (nodeList, error) {
	listed, err := decodeList[restNode](body, "nodes")
	if err != nil {
		return nodeList{}, err
	}
	list := nodeList{nodes: make([]cluster.Node, len(listed)), suspends: map[string]bool{}}
	for i, n := range listed {
		if n.Name == "" || len(n.State) == 0 {
			return nodeList{}, errors.New("slurmrestd lists a node without a name or a state")
		}
		node := nodeInState(n.Name, strings.Join(n.State, "+"))
		node.Hostname, node.Address, node.Partitions, node.Gres = n.Hostname, n.Address, n.Partitions, withoutSockets(n.Gres)
		node.BootTime, node.SlurmdStart = n.BootTime.time(), n.SlurmdStart.time()
		if n.Reason != "" {
			node.Reason, node.ReasonBy, node.ReasonAt = strings.ReplaceAll(n.Reason, "\n", " "), n.ReasonBy, n.ReasonAt.time()
		}
		if n.SuspendTime.Set || n.SuspendTime.Infinite {
			list.suspends[n.Name] = !n.SuspendTime.Infinite
		}
		list.nodes[i] = node
	}
	return list, nil
}

// Look reads some nodes, without their partitions. A name that Slurm does not know is left out.
func (r *REST) Look(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	if err := checkNames(names...); err != nil {
		return nil, err
	}
	reserved, err := r.readMaintenance(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := r.readNodes(ctx, names)
	if err != nil {
		return nil, err
	}
	asked, nodes := setOf(names), make(map[string]cluster.Node, len(names))
	for _, node := range listed.nodes {
		if asked[node.Name] {
			// Asked for one node, slurmrestd gives the partitions of the cluster's first.
			node.Partitions = nil
			nodes[node.Name] = node
		}
	}
	return reserved.mark(nodes), nil
}

// Inspect is Look with the partitions. It reads them first, so that the nodes' states are the latest.
func (r *REST) Inspect(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	if err := checkNames(names...); err != nil {
		return nil, err
	}
	partitions, err := r.readPartitions(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := r.Look(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, partition := range partitions {
		members, _ := cluster.ExpandReadable(partition.Nodes.Hostlist)
		for _, name := range members {
			if node, found := nodes[name]; found {
				node.Partitions = append(node.Partitions, partition.Name)
				nodes[name] = node
			}
		}
	}
	return nodes, nil
}

// readNodes picks the cheaper way, and may give more nodes than were named.
func (r *REST) readNodes(ctx context.Context, names []string) (nodeList, error) {
	if len(names) > max(fewNodes, int(r.lastNodeCount.Load())/singleReadCost) {
		return r.readAllNodes(ctx)
	}
	list, err := r.readEachNode(ctx, names)
	// The refusal of an unknown name does not say that it is unknown. Only the whole list does.
	if restRefused(err) || errors.Is(err, errReadsTooSlow) {
		return r.readAllNodes(ctx)
	}
	return list, err
}

// readEachNode stops at the first failure.
func (r *REST) readEachNode(ctx context.Context, names []string) (nodeList, error) {
	began := time.Now()
	found := make([][]cluster.Node, len(names))
	reading, ctx := errgroup.WithContext(ctx)
	reading.SetLimit(singleReadsAtOnce)
	for i, name := range names {
		reading.Go(func() (err error) {
			defer step.Contain(&err)
			if err := ctx.Err(); err != nil {
				return err
			}
			if time.Since(began) > singleReadsLimit {
				return errReadsTooSlow
			}
			one, err := r.getNodes(ctx, "node/"+name)
			found[i] = one.nodes
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nodeList{}, err
	}
	return nodeList{nodes: slices.Concat(found...)}, nil
}

func (r *REST) readAllNodes(ctx context.Context) (nodeList, error) {
	list, err := r.getNodes(ctx, "nodes/")
	if err == nil {
		r.lastNodeCount.Store(int64(len(list.nodes)))
	}
	return list, err
}

func (r *REST) getNodes(ctx context.Context, below string) (nodeList, error) {
	body, err := r.get(ctx, below+everyNode)
	if err != nil {
		return nodeList{}, err
	}
	list, err := parseRESTNodes(body)
	if err == nil && len(list.nodes) == 0 {
		err = errors.New("slurmrestd lists no node")
	}
	return list, err
}
