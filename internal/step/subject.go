package step

// Subject is the part of the node that a fault's alert names. What it does not name is empty.
type Subject struct {
	// Device is an RDMA adapter, such as mlx5_0.
	Device string `json:"device,omitempty"`
}

// SubjectOf reads an alert's labels.
func SubjectOf(labels map[string]string) Subject { return Subject{Device: labels["device"]} }
