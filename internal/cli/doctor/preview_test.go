package doctor

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
)

func TestAnObservedFaultIsRaisedAgainFromItsOwnSource(t *testing.T) {
	for want, fault := range map[string]bus.Fault{
		"burnin":       {Alert: "BurnInFailed", Source: "burnin"},
		"alertmanager": {Alert: "IBPortDown", Labels: map[string]string{"alertname": "IBPortDown"}},
		"agent":        {Alert: "GPUXidError"},
	} {
		inputs := observedEvents([]bus.Incident{{Node: "gpu-1", Observed: true, Faults: []bus.Fault{fault}}})
		if len(inputs) != 1 || inputs[0].(core.Delivery).Source != want {
			t.Errorf("%s gives %+v; want one delivery from %s", fault.Alert, inputs, want)
		}
	}
}
