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

# The VM size is known only when azure is configured. Elsewhere, give a SKU "nodes: gpu-[1-64]" or
# "default: true".
skus:
  - name: GB300
    vm_sizes: [Standard_ND128isr_GB300_v6]
    gpus: 4
    nvlinks: 18
    ib_ports: 4
    fabric_manager: rack
  - name: H100
    vm_sizes: [Standard_ND96isr_H100_v5]
    gpus: 8
    nvlinks: 18
    ib_ports: 8
    fabric_manager: nvidia-fabricmanager
