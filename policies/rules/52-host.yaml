rules:
  - name: pcie-link-narrow
    when: event.name == "PCIeLinkNarrow"
    issue: PCIe_link_narrow
    playbook: pcie-width
    seen_by: [pcie-width]

  # The alert ends when an exporter restarts or the count is reset, which mends nothing.
  - name: host-memory
    when: event.name == "HostMemoryError"
    issue: host_memory_error
    playbook: host-memory
    seen_by: [host-memory]
    latch: true
