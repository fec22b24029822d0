# Faults of the node's PCIe links and main memory.
groups:
  - name: nodemend-board
    rules:
      # The speed drops whenever a GPU is idle, so only the width counts. Some GPUs use few lanes by
      # design, so another of the same model in the node must have more. A VM may show 0.
      - alert: PCIeLinkNarrow
        expr: |
          min by (cluster, node, Hostname, hostname, nodename, instance, gpu, UUID, pci_bus_id) (
            DCGM_FI_DEV_PCIE_LINK_WIDTH > 0 < DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH
            < on (cluster, node, Hostname, hostname, nodename, instance, modelName) group_left ()
            max by (cluster, node, Hostname, hostname, nodename, instance, modelName) (DCGM_FI_DEV_PCIE_LINK_WIDTH <= 32))
        for: 10m
        labels: {nodemend: fault, severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} has a PCIe link of x{{ $value }}, which is narrower than the others'

      # The count starts at 0 with each boot, so the alert lasts until the next.
      - alert: HostMemoryError
        expr: sum by (cluster, node, Hostname, hostname, nodename, instance) (node_edac_uncorrectable_errors_total) > 0
        labels: {nodemend: fault, severity: critical}
        annotations:
          summary: "Uncorrectable errors in host memory since the boot: {{ $value }}"
