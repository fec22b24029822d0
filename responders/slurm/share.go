package slurm

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// This file reads how much of one node a job has.

var (
	// allocationLine is one of the lines in which "scontrol --details" says what a job has of some of its nodes.
	allocationLine = regexp.MustCompile(`(?m)^ +Nodes=(\S+) CPU_IDs=(\S*) Mem=\S* GRES=(\S*)$`)
	gpuIndexes     = regexp.MustCompile(`(?:^|,)gpu[^(,]*\(IDX:([0-9,-]+)\)`)
	sharedGPU      = regexp.MustCompile(`(?:^|,)(?:shard|mps)[:(]`)
	migProfile     = regexp.MustCompile(`[0-9]g\.[0-9]+gb`)
)

// Share reads how much of one of its nodes the job has.
func (r *Responder) Share(ctx context.Context, job cluster.Attempt, node string) (cluster.Share, error) {
	if err := checkNames(node); err != nil {
		return cluster.Share{}, err
	}
	if err := checkJobID(job.ID); err != nil {
		return cluster.Share{}, err
	}
	details, err := r.run(ctx, "scontrol", "--details", "show", "job", leaderOf(job.ID))
	if jobHasFinished(err) {
		return cluster.Share{}, nil
	} else if err != nil {
		return cluster.Share{}, err
	}
	record, err := r.run(ctx, "scontrol", "-o", "show", "node", node)
	if err != nil {
		return cluster.Share{}, err
	}
	return parseShare(string(details), record, node), nil
}

func parseShare(details string, nodeRecord []byte, node string) cluster.Share {
	var has allocation
	for _, line := range allocationLine.FindAllStringSubmatch(details, -1) {
		if names, _ := cluster.ExpandReadable(line[1]); slices.Contains(names, node) {
			has.add(len(numbersIn(line[2])), line[3])
		}
	}
	cpus, found := field(nodeRecord, " CPUEfctv=")
	if !found {
		cpus, _ = field(nodeRecord, " CPUTot=")
	}
	nodeCPUs, _ := strconv.Atoi(string(cpus))
	gres, _ := field(nodeRecord, " Gres=")
	return has.of(nodeCPUs, string(gres))
}

// allocation is what the parts of a job have of one node.
type allocation struct {
	cpus int
	gpus []int
	// sharesGPU is set if it has a shard of one, or a share by MPS.
	sharesGPU bool
}

// add takes a list such as gpu:h100:2(IDX:0,3).
func (a *allocation) add(cpus int, gres string) {
	a.cpus += cpus
	a.sharesGPU = a.sharesGPU || sharedGPU.MatchString(gres)
	for _, match := range gpuIndexes.FindAllStringSubmatch(gres, -1) {
		a.gpus = append(a.gpus, numbersIn(match[1])...)
	}
}

// of takes the node's CPUs, and its list such as gpu:h100:8(S:0-1).
func (a *allocation) of(nodeCPUs int, nodeGres string) cluster.Share {
	gpus := gpusInGres(nodeGres)
	whole := (nodeCPUs > 0 && a.cpus >= nodeCPUs) || (gpus > 0 && len(a.gpus) >= gpus)
	if a.sharesGPU || migProfile.MatchString(nodeGres) {
		return cluster.Share{Whole: whole} // Slurm's indexes are then not those of the GPUs
	}
	return cluster.Share{Whole: whole, GPUs: a.gpus, NodeGPUs: gpus}
}

func gpusInGres(nodeGres string) (gpus int) {
	for item := range strings.SplitSeq(withoutSockets(nodeGres), ",") {
		gpus += gpusInTRES("gres:" + item)
	}
	return gpus
}

// numbersIn expands a list such as 0-2,5.
func numbersIn(ranges string) (numbers []int) {
	names, _ := cluster.ExpandReadable("n[" + ranges + "]")
	for _, name := range names {
		if n, err := strconv.Atoi(name[1:]); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

type restAllocation struct {
	Number int64 `json:"job_id"`
	// Gres has an item for each node, in the order of Hostlist.
	Hostlist  string   `json:"nodes"`
	Gres      []string `json:"gres_detail"`
	Resources struct {
		Nodes struct {
			Allocation []struct {
				Name string
				CPUs struct{ Count int }
			}
		}
	} `json:"job_resources"`
}

func (j restAllocation) addTo(has *allocation, node string) {
	for _, of := range j.Resources.Nodes.Allocation {
		if of.Name == node {
			has.add(of.CPUs.Count, "")
		}
	}
	names, _ := cluster.ExpandReadable(j.Hostlist)
	if i := slices.Index(names, node); i >= 0 && len(j.Gres) == len(names) {
		has.add(0, j.Gres[i])
	}
}

// Share reads how much of one of its nodes the job has. An API that cannot requeue gives the zero value.
func (r *REST) Share(ctx context.Context, job cluster.Attempt, node string) (cluster.Share, error) {
	if err := checkNames(node); err != nil {
		return cluster.Share{}, err
	}
	if v, err := r.version(ctx); err != nil || v < firstRequeuingAPI {
		return cluster.Share{}, err
	}
	family, err := getList[restAllocation](ctx, r, "job/"+familyOf(job.ID), "jobs")
	if jobHasFinished(err) {
		return cluster.Share{}, nil
	} else if err != nil {
		return cluster.Share{}, err
	}
	type size struct {
		CPUs int `json:"effective_cpus"`
		Gres string
	}
	sizes, err := getList[size](ctx, r, "node/"+node, "nodes")
	if err != nil || len(sizes) != 1 {
		return cluster.Share{}, err
	}
	var has allocation
	for _, j := range family {
		if slices.ContainsFunc(job.Parts, func(p cluster.Part) bool { return p.Number == strconv.FormatInt(j.Number, 10) }) {
			j.addTo(&has, node)
		}
	}
	return has.of(sizes[0].CPUs, sizes[0].Gres), nil
}
