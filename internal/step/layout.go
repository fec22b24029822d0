package step

// Layout is what a machine looks like at one reading. Baselines are learned from these.
type Layout struct {
	Model `json:"model,omitzero"`

	GPUs int `json:"gpus,omitempty"`
	// NVLinks is the most that any GPU has active. It is nil if they cannot be read, as in MIG mode.
	NVLinks       *int   `json:"nvlinks,omitempty"`
	GPUWidth      int    `json:"gpu_pcie_width,omitempty"`
	FabricManager string `json:"fabric_manager,omitempty"`
	// Ports are the fabric ports that are up.
	Ports map[string]Port `json:"ports,omitempty"`
	// Down has the ports that are there and not up, with true for one that has had a link in this boot.
	Down map[string]bool `json:"down,omitempty"`

	// Booting is set while links may still train and services start.
	Booting bool `json:"booting,omitempty"`
	// Partial is set if a GPU is lost, or some part could not be read.
	Partial bool `json:"partial,omitempty"`
}

// Model is what machines must share to be peers. No fault changes it, though one may hide a part.
type Model struct {
	VMSize string `json:"vm_size,omitempty"`
	// Product is the machine's name in its firmware.
	Product string `json:"product,omitempty"`
	GPU     string `json:"gpu,omitempty"`
}
