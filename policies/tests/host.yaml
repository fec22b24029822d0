scenarios:
  - name: a narrow PCIe link that a reboot trains anew
    timeline:
      - {node: gpu-1, results: {pcie-width: {verdict: fail, until: reboot}}, alert: PCIeLinkNarrow}
      - {at: 15m, node: gpu-1, expect: {actions: [drain, reboot, undrain], issue: PCIe_link_narrow, outcome: mended}}

  - name: a PCIe link that stays narrow is reported
    never: [undrain]
    timeline:
      - {node: gpu-1, results: {pcie-width: fail}, alert: PCIeLinkNarrow}
      - {at: 15m, node: gpu-1, expect: {actions: [drain, reboot, replace]}}

  - name: an uncorrectable error in host memory gets a reboot
    timeline:
      - {node: gpu-1, results: {host-memory: {verdict: fail, until: reboot}}, alert: HostMemoryError}
      - {at: 15m, node: gpu-1, expect: {actions: [drain, reboot, undrain], issue: host_memory_error, outcome: mended}}

  - name: a memory alert that the node does not back up gets no reboot
    timeline:
      - {node: gpu-1, alert: HostMemoryError}
      - {at: 1m, node: gpu-1, expect: {actions: [drain, undrain], outcome: transient}}

  - name: the general checks see a narrow link
    never: [undrain]
    timeline:
      - {node: gpu-1, results: {pcie-width: fail}, alert: NodeUnhealthy}
      - {at: 15m, node: gpu-1, expect: {actions: [drain, reboot, replace]}}

  - name: memory errors that come back with the boot are reported
    never: [undrain]
    timeline:
      - {node: gpu-1, results: {host-memory: fail}, alert: HostMemoryError}
      - {at: 15m, node: gpu-1, expect: {actions: [drain, reboot, replace]}}
