# The first rule that matches wins, and files are read in name order: put your own in 10-site.yaml.
# seen_by names the checks that can see a fault. Unless one of them has run, passing checks do not make it a false alarm.
rules:
  # The GPU fell off the bus, or its memory is corrupt. The alert's end does not undo that.
  - name: fatal-xid
    when: event.name == "GPUXidError" && event.labels.xid in ["79", "95"]
    issue: XID{{ event.labels.xid }}
    playbook: replace
    seen_by: [xids]
    latch: true

  # A row could not be remapped, which no reset mends.
  - name: remap-failed-xid
    when: event.name == "GPUXidError" && event.labels.xid == "64"
    issue: XID64
    playbook: replace
    seen_by: [xids]
    latch: true

  # Memory, firmware and NVLink errors that a reset may mend. Of 144 to 150 and 154, only the kernel's
  # own line says whether it is fatal, and the playbook's confirm reads that.
  - name: reset-xid
    when: >-
      event.name == "GPUXidError" && event.labels.xid in [
        "46", "48", "62", "74", "109", "110", "119", "120", "136", "140", "143",
        "144", "145", "146", "147", "148", "149", "150", "154", "155", "156", "158"]
    issue: XID{{ event.labels.xid }}
    playbook: gpu-reset
    seen_by: [xids]
    latch: true

  # NVIDIA's catalogue says to ignore these, or to restart the application. 45 is the clean-up after
  # another Xid. Keep the list the same as harmless_xids in checks.yaml.
  - name: harmless-xid
    when: >-
      event.name == "GPUXidError" && event.labels.xid in [
        "8", "11", "13", "25", "31", "32", "37", "38", "39", "40", "41", "43", "44", "45", "60", "63", "66", "67",
        "68", "69", "70", "71", "72", "75", "76", "77", "80", "82", "83", "84", "85", "86", "88", "89", "92", "93",
        "94", "96", "97", "98", "99", "100", "101", "102", "103", "104", "105", "106", "107", "121", "126", "127",
        "128", "129", "130", "131", "132", "133", "134", "135", "137", "139", "141", "152", "153", "157", "160",
        "161"]
    ignore: true

  - name: fabric-manager
    when: event.name == "FabricManagerError"
    issue: FabricManager_error
    playbook: replace
    seen_by: [fabric-manager]
    latch: true

  - name: ib-port-down
    when: event.name == "IBPortDown"
    issue: IB_port_down
    playbook: ib-port-down
    seen_by: [ib-links]

  - name: ib-port-flapping
    when: event.name == "IBPortFlapping"
    issue: IB_port_flapping
    playbook: ib-port-flapping
    seen_by: [ib-flapping]

  - name: gpu-degraded
    when: event.name == "GPUPerformanceDegraded"
    issue: GPU_degraded
    playbook: gpu-degraded
    seen_by: [gemm]

  - name: thermal
    when: event.name == "GPUThermalFailure"
    issue: thermal_failure
    playbook: thermal
    seen_by: [thermal]

  - name: nccl-low
    when: event.name == "NCCLBandwidthLow"
    scope: rack
    key: event.labels.rack
    issue: NCCL_low
    playbook: nccl-low
    seen_by: [nccl-bisect]

  # The bisection raises these two: a node that it has convicted, or a rack in which none is to blame.
  - name: nccl-bad-node
    when: event.name == "NCCLBadNode"
    issue: NCCL_low
    playbook: nccl-node
    seen_by: [nccl-pair]
    latch: true

  - name: rack-fault
    when: event.name == "RackFault"
    scope: rack
    key: event.labels.rack
    issue: rack_failure
    playbook: rack
    seen_by: [nccl-bisect]

  - name: gpu-memory
    when: event.name == "NodeUnhealthy" && event.labels.cause == "gpu_memory"
    issue: health_check_failed
    playbook: general
    seen_by: [gpu-state]

  # Prometheus gives the first label, and the agent the second.
  - name: gpu-missing
    when: event.name == "NodeUnhealthy" && (event.labels.cause == "gpu_missing" || event.labels.check == "gpu-count")
    issue: health_check_failed
    playbook: general
    seen_by: [gpu-count]

  # CheckFailed is a node that failed a check which its rack passed.
  - name: node-unhealthy
    when: event.name in ["NodeUnhealthy", "CheckFailed"]
    issue: health_check_failed
    playbook: general
    seen_by: [health]

  # Any Xid that no rule above knows.
  - name: unknown-xid
    when: event.name == "GPUXidError"
    issue: XID{{ event.labels.xid }}
    playbook: general
    seen_by: [xids]
    latch: true
