package probe

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{Name: step.IBPkeys, Baselines: []string{keyIBPorts}}, probe{check: (*visit).ibPkeys, bySKU: true})
}

var pkeyForm = regexp.MustCompile(`^0x[0-9a-f]{4}$`)

func (v *visit) ibPkeys(ctx context.Context) step.Result {
	want := expectedPorts(v.sku)
	if want != nil && *want == 0 {
		return nothingToCheck("SKU %s has no InfiniBand", v.sku.Name)
	}
	all, files, settled := v.readPortsWith(ctx, ibClass+"/*/ports/*/pkeys/*")
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	fabric := fabricPorts(all, v.sku)
	ports := where(fabric, func(p ibPort) bool { return p.layer == step.LayerInfiniBand })
	if len(ports) == 0 && len(fabric) > 0 {
		return nothingToCheck("the node's fabric is not InfiniBand, and has no partition keys")
	}
	var tally portTally
	var lines []string
	for _, p := range ports {
		keys, ok := parsePkeys(files, p.dir())
		description := p.name() + " has the partition keys " + strings.Join(keys, ", ")
		switch {
		case !p.active():
			description = p.name() + " is down"
		case !ok:
			return v.unlessBooting(step.Resultf(step.Unknown, "the partition keys of %s are unreadable or unfamiliar", p.name()))
		case len(keys) == 0:
			description = p.name() + " has no partition key"
		}
		tally.add(p.active(), len(keys) > 0, description)
		lines = append(lines, description)
	}
	v.show(lines...)
	if want == nil {
		return v.noBaseline(countPorts(tally.good, ports)+" up with a partition key", "ib_ports")
	}
	return v.unlessBooting(tally.judge(*want-len(fabric)+len(ports), ports, "with a partition key"))
}

// parsePkeys leaves out empty slots, and the limited membership of the default partition that every
// port has.
func parsePkeys(files map[string]string, portDir string) (keys []string, ok bool) {
	dir := portDir + "pkeys/"
	for path, content := range files {
		if !strings.HasPrefix(path, dir) {
			continue
		}
		key := strings.ToLower(strings.TrimSpace(content))
		ok = pkeyForm.MatchString(key)
		if !ok {
			return nil, false
		}
		if !slices.Contains([]string{"0x0000", "0x8000", "0x7fff"}, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, ok
}
