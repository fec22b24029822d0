package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/probe/baseline"
	"github.com/nodemend/nodemend/internal/step"
)

// checkBaselines learns from the nodes that it visits. A running server knows the whole fleet.
func (x *exam) checkBaselines(ctx context.Context) findings {
	p, policyErr := x.policy()
	visits, err := x.answered()
	if policyErr != nil {
		err = noPolicy
	}
	if err != nil {
		return skipped(err.Error())
	}
	fleet := baseline.NewFleet()
	var names, skus []string
	for _, v := range visits {
		fleet.Learn(baseline.Reading{Node: v.node, Layout: v.Layout, InService: true})
		names = append(names, v.node)
	}
	report := fleet.Report(p.Checks(), names)
	if s, _ := x.server(); s != nil { // its own check tells of an error
		if whole, err := s.client.Baselines(ctx); err == nil && len(whole.Kinds) > 0 {
			report.Kinds = withServers(report.Kinds, whole)
		}
	}
	var amiss alike
	checks := fleet.Checks(p.Checks(), names...)
	for _, v := range visits {
		source := "learned from the fleet"
		if written := p.Checks().SKUOf(v.node, v.Identity.VMSize); written != nil {
			source = "SKU " + written.Name
		}
		if !slices.Contains(skus, source) {
			skus = append(skus, source)
		}
		amiss.add(v.node, judgeBaseline(v, checks.SKUOf(v.node, v.Identity.VMSize), p.steps))
	}
	found := append(amiss.findings(), judgeKinds(report.Kinds)...)
	return found.or(passed("%s: the checks have their baselines (%s)", visited(visits), strings.Join(skus, ", ")))
}

// withServers keeps of doctor's own kinds only those whose nodes the server has not read yet.
func withServers(own []baseline.Kind, whole baseline.Report) []baseline.Kind {
	isKnown := func(k baseline.Kind) bool { return !slices.Contains(whole.Unread, k.Nodes[0]) }
	return append(whole.Kinds, slices.DeleteFunc(own, isKnown)...)
}

func judgeKinds(kinds []baseline.Kind) (found findings) {
	for _, k := range kinds {
		for _, d := range k.Misfits {
			fix := "correct it in checks.yaml, or take it out and run nodemend baseline --write"
			if len(k.Nodes) == 1 {
				fix = "the node has no peer like it, so see first whether it is broken; if not, correct the SKU in checks.yaml"
			}
			found = append(found, failed(fmt.Sprintf("%s: SKU %s does not fit these nodes or their healthy peers, which have %s", hostlist(d.Nodes), d.SKU, d.Has), fix)...)
		}
		if k.Unsure != "" {
			found = append(found, warned(hostlist(k.Nodes)+": "+k.Unsure, "repair that, or give these nodes a SKU in checks.yaml")...)
			continue
		}
		for _, d := range k.Differ {
			found = append(found, warned(fmt.Sprintf("%s: unlike their peers or their own past, these have %s", hostlist(d.Nodes), d.Has),
				"run nodemend check on them")...)
		}
	}
	return found
}

func judgeBaseline(v visit, sku *step.SKU, steps []string) findings {
	var keys, checks []string
	for _, name := range steps {
		if missing := probe.MissingBaselines(sku, name); len(missing) > 0 {
			keys = append(keys, missing...)
			checks = append(checks, name)
		}
	}
	slices.Sort(keys)
	wanted := strings.Join(slices.Compact(keys), ", ")
	never := ", so these can never pass: " + strings.Join(checks, ", ")
	switch size, gpus := text.Line(v.Identity.VMSize, maxNodeWords), len(v.Identity.GPUs); {
	case len(checks) > 0 && sku != nil:
		return failed("SKU "+sku.Name+" has no "+wanted+never, "set them in checks.yaml, or "+without(checks))
	case len(checks) > 0 && v.IdentityError != "":
		return failed("the VM's size is not known ("+text.Line(v.IdentityError, maxNodeWords)+")"+never,
			"put that right, or give a SKU in checks.yaml nodes: HOSTLIST or default: true")
	case len(checks) > 0:
		return failed("no SKU is for "+cmp.Or(size, "the node")+", and it could not be read whole"+never,
			"repair the node or upgrade its agent, or give it an entry in skus in checks.yaml, with "+wanted)
	case sku != nil && sku.GPUs != nil && gpus > 0 && gpus != *sku.GPUs:
		return failed(fmt.Sprintf("nvidia-smi shows %s, and SKU %s has %d", text.Count(gpus, "GPU"), sku.Name, *sku.GPUs),
			"correct gpus in checks.yaml, or give these nodes a SKU of their own, unless they have lost a GPU")
	}
	return nil
}
