# yaml-language-server: $schema=../schemas/checks.json
# What a healthy node looks like. A check with no baseline for a node says so, and never passes.

# Steps to leave out of every playbook, such as [health, restart-healthagent] without CycleCloud.
skip: []

# After a reboot, links get this long to train and services to start.
boot_settle: 3m
# healthagent reports OK straight after a restart, and needs this long to look again.
healthagent_settle: 60s

# Xids that do not fail the xids check: an application's own (11 to 43, 69), the clean-up after
# another Xid (45), and errors that the GPU has dealt with (63, 92, 94).
harmless_xids: [11, 13, 25, 31, 32, 43, 45, 63, 69, 92, 94]

# A port that loses its link this often within the window is flapping. ib-flapping looks back through
# the log, and then watches for as long as the playbook's "for" says, or else for "watch".
ib_flapping: {drops: 3, window: 3h, watch: 30m}

# Load tests. The node itself ends one that outlasts its timeout.
gemm: {duration: 60s, timeout: 5m}
thermal: {duration: 15m, timeout: 18m}
nccl: {size_gib: 16, timeout: 5m}

# Hardware that comes back after a replace must pass these, beside its playbook's own checks.
replacement:
  verify: [gemm, nccl-pair, ib-links, ib-pkeys, health]
  # For one fault, the first included. After that a person is asked.
  reports: 2
  # For a replacement that fails a check. Any other check gives HpcGenericFailure.
  categories:
    gpu-count: HpcMissingGpu
    xids: GpuXIDError
    sxids: NvLink
    nvlink: NvLink
    fabric-manager: NvLink
    ib-links: IBPortDown
    ib-rate: IBPerformance
    ib-flapping: IBPortFlapping
    dcgm-diag: HpcGpuDcgmDiagFailure
    thermal: HpcDcgmiThermalReport

# A speed below warn_below is measured once more, and one below fail_below fails. The figures are
# Azure's: TFLOPS of the slowest GPU, and NCCL's bus bandwidth in GB/s on a full rack (H100: 8 nodes).
#
# The VM size is known only when azure is configured. Elsewhere, give a SKU "nodes: gpu-[1-64]" or
# "default: true".
skus:
  - name: GB300
    vm_sizes: [Standard_ND128isr_GB300_v6]
    gpus: 4
    nvlinks: 18
    ib_ports: 4
    fabric_manager: rack
    ib_rate: 400
    gemm_tflops: {warn_below: 1785, fail_below: 1720}
    nccl_in_rack: {warn_below: 800, fail_below: 600}
    nccl_across_racks: {warn_below: 180, fail_below: 150}
    nccl_env:
      NCCL_MNNVL_ENABLE: 1
      NCCL_NVLS_ENABLE: 1
      NCCL_IB_SL: 1
  - name: H100
    vm_sizes: [Standard_ND96isr_H100_v5]
    gpus: 8
    nvlinks: 18
    ib_ports: 8
    fabric_manager: nvidia-fabricmanager
    ib_rate: 400
    gemm_tflops: {warn_below: 742, fail_below: 715}
    nccl_in_rack: {warn_below: 400, fail_below: 300}
    nccl_across_racks: {warn_below: 400, fail_below: 300}
    nccl_env:
      NCCL_TOPO_FILE: /opt/microsoft/ndv5-topo.xml
      NCCL_COLLNET_ENABLE: 1

# Shared filesystems that the nodes must have. Only path is needed; docs/storage.md has every key.
#
# storage:
#   login_nodes: ["login-[1-2]"]
#   mounts:
#     - path: /data
#       type: lustre
#       source: "*:/lustrefs"
#       min_free: 1%
#       min_free_inodes: 100000
#       max_response: 5s
#       deadline: 20s
#       remount: fstab
#     - {path: /apps, type: nfs, read_only: true, nodes: "gpu-[1-64]"}
