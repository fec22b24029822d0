package step

// The steps that the core runs by itself. A playbook cannot name them.
const (
	Drain     = "drain"
	Redrain   = "redrain" // puts back a flag or tag that was lost
	Relabel   = "relabel" // gives a held node the reason of the fault that took over
	Undrain   = "undrain"
	Reserve   = "reserve"
	Unreserve = "unreserve"
	Jobs      = "jobs"
	Requeue   = "requeue"
	Identity  = "identity"
)

// The built-in steps that playbooks name.
const (
	Health             = "health"
	IBLinks            = "ib-links"
	GPUCount           = "gpu-count"
	NVLink             = "nvlink"
	FabricManager      = "fabric-manager"
	Xids               = "xids"
	IBLinkUp           = "ib-link-up"
	RestartHealthagent = "restart-healthagent"
	Reboot             = "reboot"
	Replace            = "replace"

	GPUState   = "gpu-state"
	DCGMDiag   = "dcgm-diag"
	SXids      = "sxids"
	IBRate     = "ib-rate"
	IBPkeys    = "ib-pkeys"
	IBFlapping = "ib-flapping"
	GEMM       = "gemm"
	Thermal    = "thermal"
	// NCCL runs on the request's node and its peers.
	NCCL = "nccl"
)

// Kind says where a playbook may use a step.
type Kind string

// The kinds of step.
const (
	KindCheck  Kind = "check"
	KindAction Kind = "action"
	// KindEither is a site's command that is an action in a rung, and a check anywhere else.
	KindEither Kind = ""
)

// Spec is all that the loader and the core know about a step.
type Spec struct {
	Kind Kind `json:"kind,omitempty"`
	// NeedsIdle makes the step wait for the node's jobs. Such a check is a load test.
	NeedsIdle bool `json:"needs_idle,omitempty"`
	// Disrupts means that the node goes away and comes back, which can cost it its drain and raise alerts.
	Disrupts bool `json:"disrupts,omitempty"`
	// Params lists the keys that "with" may hold, each with its allowed values.
	Params map[string][]string `json:"-"`
}

// Catalog holds the steps that a playbook may name.
type Catalog map[string]Spec

// Builtin returns the built-in steps, in a new map to which a site's commands can be added.
func Builtin() Catalog {
	return Catalog{
		Health:             {Kind: KindCheck},
		IBLinks:            {Kind: KindCheck},
		GPUCount:           {Kind: KindCheck},
		NVLink:             {Kind: KindCheck},
		FabricManager:      {Kind: KindCheck},
		Xids:               {Kind: KindCheck},
		IBLinkUp:           {Kind: KindAction},
		RestartHealthagent: {Kind: KindAction},
		Reboot:             {Kind: KindAction, NeedsIdle: true, Disrupts: true},
		Replace:            {Kind: KindAction, Params: map[string][]string{"category": ReportCategories()}},
	}
}

// Reserved reports whether name belongs to nodemend, so that a site's command cannot have it.
func Reserved(name string) bool {
	switch name {
	case Drain, Redrain, Relabel, Undrain, Reserve, Unreserve, Jobs, Requeue, Identity:
		return true
	}
	_, builtin := Builtin()[name]
	return builtin
}

// ReportCategories is Azure's closed list under Resource.Hpc.Unhealthy. It is here so that a wrong
// one is found when the policy loads, and not when a node needs it.
func ReportCategories() []string {
	return []string{
		"AmdGpuResetFailed", "CPUPerformance", "DBEOverLimit", "ECCPageRetirementTableFull",
		"EROTFailure", "GPUMemoryBWFailure", "GpuXIDError", "HpcDcgmiThermalReport",
		"HpcGenericFailure", "HpcGpuDcgmDiagFailure", "HpcInforomCorruption", "HpcMissingGpu",
		"HpcRowRemapFailure", "IBPerformance", "IBPortDown", "IBPortFlapping",
		"ManualInvestigation", "MissingIB", "NvLink", "UnhealthyGPUNvidiasmi",
		"XID48DoubleBitECC", "XID79FallenOffBus", "XID94ContainedECCError", "XID95UncontainedECCError",
	}
}
