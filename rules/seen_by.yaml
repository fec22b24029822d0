# The seen_by of a shipped rule whose copy at a site has none, by the rule's name and then the event's.
fatal-xid: &xid {GPUXidError: [xids]}
remap-failed-xid: *xid
reset-xid: *xid
fabric-manager: {FabricManagerError: [fabric-manager]}
ib-port-down: {IBPortDown: [ib-links]}
ib-port-flapping: {IBPortFlapping: [ib-flapping]}
gpu-degraded: {GPUPerformanceDegraded: [gemm]}
thermal: {GPUThermalFailure: [thermal]}
nccl-low: {NCCLBandwidthLow: [nccl-bisect]}
nccl-bad-node: {NCCLBadNode: [nccl-pair]}
rack-fault: {RackFault: [nccl-bisect]}
node-unhealthy: {NodeUnhealthy: [health]}
storage-client: &storage {StorageUnhealthy: [storage]}
storage-login: *storage
filesystem: {FilesystemUnhealthy: [storage]}
adopt-healthagent: {SlurmDrain: [health]}
adopt-agent: {SlurmDrain: [xids, gpu-count]}
