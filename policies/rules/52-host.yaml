rules:
  - name: pcie-link-narrow
    when: >-
      event.name == "PCIeLinkNarrow" ||
      (event.name == "CheckFailed" && event.labels.check == "pcie-width" && event.labels.blame == "hardware")
    issue: PCIe_link_narrow
    playbook: pcie-width
    seen_by: [pcie-width]

  # The alert ends when an exporter restarts or the count is reset, which mends nothing.
  - name: host-memory
    when: >-
      event.name == "HostMemoryError" ||
      (event.name == "CheckFailed" && event.labels.check == "host-memory" && event.labels.blame == "hardware")
    issue: host_memory_error
    playbook: host-memory
    seen_by: [host-memory]
    latch: true
