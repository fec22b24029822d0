package providers_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakegoogle"
	"github.com/nodemend/nodemend/test/providers"
)

func TestComputeEngine(t *testing.T) { providers.Run(t, joinComputeEngine) }

func FuzzComputeEngine(f *testing.F) { providers.Fuzz(f, joinComputeEngine) }

func joinComputeEngine(t *testing.T) providers.Subject {
	actions := map[providers.Call]string{providers.Report: fakegoogle.Report, providers.Restart: fakegoogle.Reset, providers.Start: fakegoogle.Start}
	fake, faults := fakegoogle.StartCompute(t), new(providers.Faults)
	fake.AddVM("a1", "/b/s/h1")
	fake.Around = func(action string, w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		faults.Serve(providers.Call(action), w, r, next)
	}
	return providers.Subject{
		Open:    providers.Configured(t, fake.Config()),
		Request: step.Request{Node: "a1", Incident: bus.Incident{Issue: "XID79", Identity: bus.Identity{PhysicalHost: "/b/s/h1"}}},
		Spoil:   func(call providers.Call, fault providers.Fault) { faults.Spoil(providers.Call(actions[call]), fault) },
		// This counts the requests, though Google would ignore a repeat.
		Count:  func(call providers.Call) int { return faults.Count(providers.Call(actions[call])) },
		Stop:   func() { fake.Change("a1", func(vm *fakegoogle.VM) { vm.Status = "TERMINATED" }) },
		Garble: fake.Garble,
		Rights: map[providers.Call]string{
			providers.Report: "compute.instances.update", providers.Restart: "compute.instances.reset", providers.Start: "compute.instances.start",
		},
		Secrets: []string{fakegoogle.Token},
	}
}

func TestGKE(t *testing.T) { providers.Run(t, joinGKE) }

func FuzzGKE(f *testing.F) { providers.Fuzz(f, joinGKE) }

func joinGKE(t *testing.T) providers.Subject {
	fake, faults := fakegoogle.StartGKE(t), new(providers.Faults)
	fake.Around = func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body) // the fake refuses one that is cut short
		call := providers.Report
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(fakegoogle.RebootLabel)) {
			call = providers.Restart
		}
		faults.Serve(call, w, r, next)
	}
	return providers.Subject{
		Open:    providers.Configured(t, fake.Config()),
		Request: step.Request{Node: fakegoogle.Worker, Incident: bus.Incident{Issue: "XID79", Identity: bus.Identity{PhysicalHost: fakegoogle.WorkerHost}}},
		Spoil:   faults.Spoil, Count: faults.Count,
		Garble: fake.Garble,
		Rights: map[providers.Call]string{providers.Report: "patch nodes", providers.Restart: "patch nodes"},
	}
}
