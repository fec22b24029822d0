# The first rule that matches wins, and files are read in name order: put your own in 10-site.yaml.
rules:
  # The GPU fell off the bus, or its memory is corrupt. The alert's end does not undo that.
  - name: fatal-xid
    when: event.name == "GPUXidError" && event.labels.xid in ["79", "95"]
    issue: XID{{ event.labels.xid }}
    playbook: replace
    latch: true

  - name: fabric-manager
    when: event.name == "FabricManagerError"
    issue: FabricManager_error
    playbook: replace
    latch: true

  - name: ib-port-down
    when: event.name == "IBPortDown"
    issue: IB_port_down
    playbook: ib-port-down

  - name: node-unhealthy
    when: event.name == "NodeUnhealthy"
    issue: health_check_failed
    playbook: general
