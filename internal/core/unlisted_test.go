package core_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFaultOfMoreAlertsThanItListsResolvesWithTheLast(t *testing.T) {
	const alerts = 130
	var file strings.Builder
	file.WriteString("scenarios:\n- name: many alerts\n  timeline:\n  - {operator: pause, reason: a change}\n")
	for _, verb := range []string{"alert", "resolve"} {
		for i := range alerts {
			if verb == "resolve" && i == alerts-1 {
				file.WriteString("  - {node: gpu-1, expect: {state: waiting}}\n")
			}
			fmt.Fprintf(&file, "  - {node: gpu-1, %s: {name: IBPortDown, labels: {port: '%d'}}}\n", verb, i)
		}
	}
	file.WriteString("  - {at: 1m, operator: unpause}\n  - {at: 2m, node: gpu-1, expect: {actions: [], outcome: resolved}}\n")
	scenarios, err := newSuite(t).Parse("many.yaml", []byte(file.String()))
	play(t, scenarios, err)
}
