package backtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// The names in Takes that stand for every step of a kind.
const (
	anyCheck  = "checks"
	anyAction = "actions"
)

// Takes is how long the playbooks' steps take, by name, where no result was recorded.
type Takes map[string]time.Duration

// ParseTakes reads items such as "reboot=15m".
func ParseTakes(items []string) (Takes, error) {
	takes := Takes{}
	for _, item := range items {
		name, written, _ := strings.Cut(item, "=")
		length, err := yamlfile.ParseDuration(written)
		if err != nil {
			return nil, fmt.Errorf("--takes has %.60q; want a step and a length of time, such as reboot=15m or %s=2m", item, anyCheck)
		}
		takes[strings.TrimSpace(name)] = length
	}
	return takes, nil
}

func (t Takes) check(policies []*rules.Policy) error {
	known := []string{anyCheck, anyAction}
	for _, policy := range policies {
		known = slices.AppendSeq(known, maps.Keys(policy.Steps()))
	}
	slices.Sort(known)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("--takes: unknown step %.60q%s", name, yamlfile.Suggest(name, slices.Compact(known)))
		}
	}
	return nil
}

func (t Takes) of(call *step.Request, policy *rules.Policy) time.Duration {
	if _, inPlaybooks := policy.Steps()[call.Step]; !inPlaybooks || call.Stop {
		return 0
	}
	if length, given := t[call.Step]; given {
		return length
	}
	if call.Action {
		return t[anyAction]
	}
	return t[anyCheck]
}

func (t Takes) assumption() string {
	if len(t) == 0 {
		return "Steps take no time, so a fault climbs its whole ladder at once; see --takes."
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		items = append(items, name+" "+text.Duration(t[name]))
	}
	return "Steps take no time, except: " + strings.Join(items, ", ") + "."
}
