package fakenode

const restartFabricManager = "systemctl restart nvidia-fabricmanager"

// restartFabricManager also brings in the GPUs that were waiting for it.
func (n *Node) restartFabricManager() Reply {
	n.Changes = append(n.Changes, restartFabricManager)
	if n.FabricManager == "" || n.Has(FabricManagerCrashes) {
		return failure(1, "Job for nvidia-fabricmanager.service failed because the control process exited with error code.")
	}
	n.FabricManager = "active"
	for i, g := range n.GPUs {
		if g.FabricState == "Not Started" {
			n.GPUs[i].FabricState = "Completed"
		}
	}
	return Reply{}
}
