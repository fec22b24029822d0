package probe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

var (
	activeLink   = regexp.MustCompile(`^Link \d+: [0-9.]*[1-9][0-9.]* GB/s$`)
	inactiveLink = regexp.MustCompile(`(?i)^Link \d+: <inactive>$|all links are inactive`)
)

// gpuLinks is the NVLinks of one GPU.
type gpuLinks struct {
	gpu      string
	active   int
	inactive bool
}

func (g gpuLinks) String() string {
	if g.inactive {
		return fmt.Sprintf("%s has inactive NVLinks (%d active)", g.gpu, g.active)
	}
	return fmt.Sprintf("%s has %s", g.gpu, text.Count(g.active, "active NVLink"))
}

func (v *visit) nvlink(ctx context.Context) step.Result {
	if v.sku.NVLinks != nil && *v.sku.NVLinks == 0 {
		return nothingToCheck("SKU %s has no NVLinks", v.sku.Name)
	}
	c := smi("nvlink", "-s")
	out, settled := v.runSMI(ctx, c)
	if settled != nil {
		return *settled
	}
	gpus, ok := parseNVLinks(out.Stdout)
	if !ok {
		return v.unlessBooting(unfamiliar(c, out))
	}
	v.show(describe(gpus)...)
	result := v.judgeNVLinks(gpus)
	if result.Verdict == step.Pass && out.Exit != 0 {
		result = unfamiliar(c, out)
	}
	return v.unlessBooting(result)
}

func (v *visit) judgeNVLinks(gpus []gpuLinks) step.Result {
	most := slices.MaxFunc(gpus, func(a, b gpuLinks) int { return a.active - b.active }).active
	want := v.sku.NVLinks
	if want == nil && most == 0 {
		return v.noBaseline("no NVLink is active, as on cards without a bridge", "nvlinks")
	}
	// A baseline can vouch for links that no GPU of the node uses.
	vouched := want != nil && most >= *want
	bad := slices.DeleteFunc(slices.Clone(gpus), func(g gpuLinks) bool { return g.active == most && (vouched || !g.inactive) })
	seen := fmt.Sprintf("every GPU has %s", text.Count(most, "active NVLink"))
	switch {
	case len(bad) == 1 && bad[0] == gpus[len(gpus)-1] && !bad[0].inactive:
		return step.Resultf(step.Unknown, "the list of NVLinks seems cut short at %s", bad[0].gpu)
	case len(bad) > 0:
		return step.Resultf(step.Fail, "%s", list(describe(bad)))
	case want == nil:
		return v.noBaseline(seen, "nvlinks")
	case most < *want:
		return v.wrongBaseline(seen+" and no inactive one", "nvlinks")
	case v.sku.GPUs != nil && len(gpus) < *v.sku.GPUs:
		return step.Resultf(step.Fail, "nvidia-smi shows the NVLinks of %d of %s", len(gpus), text.Count(*v.sku.GPUs, "GPU"))
	}
	return step.Resultf(step.Pass, "%s", seen)
}

func parseNVLinks(output string) (gpus []gpuLinks, ok bool) {
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		switch header, last := gpuLine.FindStringSubmatch(line), len(gpus)-1; {
		case line == "":
		case header != nil:
			gpus = append(gpus, gpuLinks{gpu: header[1]})
		case last >= 0 && activeLink.MatchString(line):
			gpus[last].active++
		case last >= 0 && inactiveLink.MatchString(line):
			gpus[last].inactive = true
		default:
			return nil, false
		}
	}
	return gpus, len(gpus) > 0
}
