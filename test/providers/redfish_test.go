package providers_test

import (
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakebmc"
	"github.com/nodemend/nodemend/test/providers"
)

// The cycle of two requests has its tests of the same faults in responders/redfish.
func TestRedfish(t *testing.T) { providers.Run(t, joinRedfish) }

func FuzzRedfish(f *testing.F) { providers.Fuzz(f, joinRedfish) }

func joinRedfish(t *testing.T) providers.Subject {
	bmc := fakebmc.Start(t, "a1", fakebmc.Machine("On", "ForceOff", "PowerCycle"))
	return providers.Subject{
		Open:    providers.Configured(t, bmc.Config("a1")),
		Request: step.Request{Node: "a1"},
		Spoil:   func(_ providers.Call, fault providers.Fault) { bmc.Spoil("PowerCycle", fault) },
		Count:   func(providers.Call) int { return bmc.Count("PowerCycle") },
		Garble:  bmc.Garble,
		Rights:  map[providers.Call]string{providers.Restart: "role Operator"},
		Secrets: []string{fakebmc.Password},
	}
}
