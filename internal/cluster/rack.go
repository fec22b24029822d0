package cluster

// The sources of a node's rack.
const (
	RackFromFile     = "file"
	RackFromIdentity = "identity" // the GPUs' ClusterUUID
	RackFromTopology = "topology"
	RackFromLabel    = "label"
)

// RackSources lists them in their default order. A label comes last, since it only tells of the
// nodes that have had an alert.
func RackSources() []string {
	return []string{RackFromFile, RackFromIdentity, RackFromTopology, RackFromLabel}
}
