# yaml-language-server: $schema=../../schemas/rules.json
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

  # An application's own error, the clean-up after another Xid (45), or one that the GPU has dealt with.
  - name: harmless-xid
    when: event.name == "GPUXidError" && event.labels.xid in ["11", "13", "25", "31", "32", "43", "45", "63", "69", "92", "94"]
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
