package inventory

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
)

// Measured stores what a load test has measured. Healthy says that it was not run for a fault.
func (v *Inventory) Measured(speed step.Speed, healthy bool) {
	if !v.Has(speed.Node) {
		return
	}
	if records := v.Baselines.Measured(speed, v.clock.Now, healthy); records != nil {
		v.machine(speed.Node).Speeds = records
		v.changed(speed.Node)
	}
}

// forgetSpeedsIfChanged forgets the speeds if the reading shows another machine or a new device. A lost device changes nothing.
func (v *Inventory) forgetSpeedsIfChanged(m *Machine, read bus.Identity) {
	if m.Speeds == nil {
		return
	}
	had := hardware.Devices(m.Identity)
	isNew := func(device string) bool { return len(had) > 0 && device != "" && !slices.Contains(had, device) }
	if !hardware.SameMachine(m.Identity, read) || slices.ContainsFunc(hardware.Devices(read), isNew) {
		v.forgetSpeeds(m)
	}
}

func (v *Inventory) forgetSpeeds(m *Machine) {
	v.Baselines.ForgetSpeeds(m.Node)
	m.Speeds = nil
	v.changed(m.Node)
}
