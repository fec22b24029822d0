package controller

// Knows reports whether the last poll of Slurm showed the node.
func (c *Controller) Knows(node string) bool {
	f := &c.board.fleet
	f.mu.RLock()
	defer f.mu.RUnlock()
	_, known := f.index[node]
	return known
}
