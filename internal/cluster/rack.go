package cluster

// The sources of a node's rack.
const (
	RackFromFile     = "file"
	RackFromIdentity = "identity" // the GPUs' ClusterUUID
	RackFromTopology = "topology"
	RackFromLabel    = "label"
)

// DefaultMaxRack is how many nodes a block or a switch may have, and still be a rack.
const DefaultMaxRack = 72

// RackSources lists them in their default order. A label comes last, since it only tells of the
// nodes that have had an alert.
func RackSources() []string {
	return []string{RackFromFile, RackFromIdentity, RackFromTopology, RackFromLabel}
}
