package cluster

// ExporterPorts are those of node_exporter and dcgm-exporter, as they end the label instance.
func ExporterPorts() []string { return []string{":9100", ":9400"} }

// Instances lists the values by which an alert's label is likely to name the node.
func (n Node) Instances() (all []string) {
	for _, host := range n.spellings() {
		if host == "" {
			continue
		}
		all = append(all, host)
		for _, port := range ExporterPorts() {
			all = append(all, host+port)
		}
	}
	return all
}

// spellings are the node's names and addresses. Some may be empty.
func (n Node) spellings() [5]string {
	return [...]string{n.Name, n.Hostname, n.Address, n.Pod, n.HostAddress}
}
