package step

import "slices"

// The steps that the core runs by itself.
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
	NoteJobs  = "note-jobs"
	// HitJobs reads the jobs of a node whose fault restarts them, and RestartJob restarts one.
	HitJobs    = "hit-jobs"
	RestartJob = "restart-job"
	// KeepAwake keeps power saving off a held node, and LetSleep undoes that.
	KeepAwake = "keep-awake"
	LetSleep  = "let-sleep"
	// ReserveWindow reserves nodes ahead of their maintenance, and UnreserveWindow undoes that.
	ReserveWindow   = "reserve-window"
	UnreserveWindow = "unreserve-window"
	// BorrowNodes is the action that the gate is asked about before a test takes other nodes.
	BorrowNodes = "borrow"
)

var coreSteps = []string{Drain, Redrain, Relabel, Undrain, Reserve, Unreserve, Jobs, Requeue, HitJobs, RestartJob, NoteJobs, KeepAwake, LetSleep, BorrowNodes, ReserveWindow, UnreserveWindow}

// OfCore reports whether the core runs the step by itself. Neither a playbook nor a site's command can use its name.
func OfCore(name string) bool { return slices.Contains(coreSteps, name) || TraitsOf(name).Identifies }

// The names of the built-in steps that code outside their own file refers to. A new step needs no entry here.
const (
	DCGMDiag      = "dcgm-diag"
	FabricManager = "fabric-manager"
	GPUCount      = "gpu-count"
	GPUState      = "gpu-state"
	Health        = "health"
	HostMemory    = "host-memory"
	IBFlapping    = "ib-flapping"
	IBLinks       = "ib-links"
	IBPkeys       = "ib-pkeys"
	IBRate        = "ib-rate"
	NVLink        = "nvlink"
	PCIeWidth     = "pcie-width"
	PromQL        = "promql"
	SXids         = "sxids"
	Xids          = "xids"
	// CheckStorage checks a node's mounts, and asks other clients whose fault a failure is.
	CheckStorage = "storage"
	// Mounts is the part of CheckStorage that runs on one client.
	Mounts = "mounts"

	GEMM    = "gemm"
	Thermal = "thermal"
	// NCCL runs on the request's node and its peers.
	NCCL       = "nccl"
	NCCLPair   = "nccl-pair"
	NCCLBisect = "nccl-bisect"

	IBLinkUp             = "ib-link-up"
	Remount              = "remount"
	RestartFabricManager = "restart-fabric-manager"
	RestartHealthagent   = "restart-healthagent"
	Reboot               = "reboot"
	Replace              = "replace"
	// Deallocate takes a reported VM off its host and starts it again. Only Replace can want it.
	Deallocate = "deallocate"
	// StartVM starts a VM that its provider has left stopped after a repair. Only Replace can want it.
	StartVM = "start-vm"
)

// Mountpoint is the argument of Mounts and Remount that names the one mount they are about, and the
// label of an alert that does.
const Mountpoint = "mountpoint"

// Returning is the argument of CheckStorage when it runs before an undrain, with no fault to answer to.
const Returning = "returning"

// Adopting is the argument of Drain that holds the reason it may overwrite.
const Adopting = "adopting"

// IdentityAlone is the With of an Identity that gathers no evidence.
func IdentityAlone() map[string]string { return map[string]string{"evidence": "no"} }
