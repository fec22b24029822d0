# The first rule that matches wins, and files are read in name order: put your own in 10-site.yaml.
rules:
  # The GPU fell off the bus, or its memory is corrupt. The alert's end does not undo that.
  - name: fatal-xid
    when: event.name == "GPUXidError" && event.labels.xid in ["79", "95"]
    issue: XID{{ event.labels.xid }}
    playbook: replace
    latch: true

  # A row could not be remapped, which no reset mends.
  - name: remap-failed-xid
    when: event.name == "GPUXidError" && event.labels.xid == "64"
    issue: XID64
    playbook: replace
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
    latch: true

  - name: ib-port-down
    when: event.name == "IBPortDown"
    issue: IB_port_down
    playbook: ib-port-down

  - name: ib-port-flapping
    when: event.name == "IBPortFlapping"
    issue: IB_port_flapping
    playbook: ib-port-flapping

  - name: gpu-degraded
    when: event.name == "GPUPerformanceDegraded"
    issue: GPU_degraded
    playbook: gpu-degraded

  - name: thermal
    when: event.name == "GPUThermalFailure"
    issue: thermal_failure
    playbook: thermal

  - name: nccl-low
    when: event.name == "NCCLBandwidthLow"
    scope: rack
    key: event.labels.rack
    issue: NCCL_low
    playbook: nccl-low

  # The bisection raises these two: a node that it has convicted, or a rack in which none is to blame.
  - name: nccl-bad-node
    when: event.name == "NCCLBadNode"
    issue: NCCL_low
    playbook: nccl-node
    latch: true

  - name: rack-fault
    when: event.name == "RackFault"
    scope: rack
    key: event.labels.rack
    issue: rack_failure
    playbook: rack

  # CheckFailed is a node that failed a check which its rack passed.
  - name: node-unhealthy
    when: event.name in ["NodeUnhealthy", "CheckFailed"]
    issue: health_check_failed
    playbook: general

  # Any Xid that no rule above knows.
  - name: unknown-xid
    when: event.name == "GPUXidError"
    issue: XID{{ event.labels.xid }}
    playbook: general
    latch: true
