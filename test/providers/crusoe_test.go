package providers_test

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakecrusoe"
	"github.com/nodemend/nodemend/test/providers"
)

func TestCrusoe(t *testing.T) { providers.Run(t, joinCrusoe) }

func FuzzCrusoe(f *testing.F) { providers.Fuzz(f, joinCrusoe) }

func joinCrusoe(t *testing.T) providers.Subject {
	fake := fakecrusoe.Start(t)
	fake.AddVM("np-1")
	const right = "the right to edit the project"
	return providers.Subject{
		Open:    providers.Configured(t, fake.Config()),
		Request: step.Request{Node: "a1", Incident: bus.Incident{Identity: bus.Identity{PhysicalHost: "np-1.us-east1-a.compute.internal"}}},
		Spoil:   fake.Spoil,
		Count:   fake.Count,
		Garble:  fake.Garble,
		Rights:  map[providers.Call]string{providers.Report: right, providers.Restart: right},
		Secrets: []string{fakecrusoe.SecretKey},
	}
}
