package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/nodemend/nodemend/internal/cluster"
)

func (r *Responder) markRacks(ctx context.Context, plugin string, nodes []cluster.Node) {
	if plugin != "topology/tree" && plugin != "topology/block" {
		return
	}
	racks := r.racks.update(r.readTopology(ctx))
	for i := range nodes {
		nodes[i].Rack = racks[nodes[i].Name]
	}
}

func (r *Responder) readTopology(ctx context.Context) (map[string]string, error) {
	out, err := r.run(ctx, "scontrol", "show", "topology")
	if err != nil {
		return nil, err
	}
	return parseTopology(out)
}

// parseTopology gives each node's block, or else the first leaf switch that it is on. Higher
// switches and aggregated blocks span racks, so they are passed over.
func parseTopology(out []byte) (map[string]string, error) {
	if err := checkWhole(out); err != nil {
		return nil, err
	}
	racks := map[string]string{}
	for line := range bytes.Lines(out) {
		line = bytes.TrimSpace(line)
		first, _, _ := bytes.Cut(line, []byte(" "))
		kind, name, _ := bytes.Cut(first, []byte("="))
		level, _ := field(line, " Level=")
		isBlock, isLeaf := string(kind) == "BlockName", string(kind) == "SwitchName" && string(level) == "0"
		hostlist, _ := field(line, " Nodes=")
		if (!isBlock && !isLeaf) || unlessNull(string(hostlist)) == "" {
			continue
		}
		members, err := cluster.Expand(string(hostlist))
		if err != nil {
			return nil, fmt.Errorf("%.80q: %w", first, err)
		}
		rack := string(name)
		for _, member := range members {
			if isBlock || racks[member] == "" {
				racks[member] = rack
			}
		}
	}
	if len(racks) == 0 {
		return nil, errors.New("no block or leaf switch has a node")
	}
	return racks, nil
}
