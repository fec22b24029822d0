scenarios:
  - name: a drain lasts until undrain, which checks first
    timeline:
      - {node: gpu-1, operator: drain, reason: cable swap, expect: {slurm_reason: "manual_cable_swap_20260105 [nodemend]"}}
      - {at: 1h, node: gpu-1, results: {nvlink: fail}, restart: enforce, expect: {state: waiting, actions: [drain]}}
      - {node: gpu-1, operator: undrain, expect: {state: attention, reason: nvlink, drained: true}}
      - {node: gpu-1, results: {nvlink: pass}, operator: undrain, expect: {actions: [drain, undrain]}}

  - name: a node that is drained by hand is not rebooted for a fault under somebody's hands
    timeline:
      - {node: gpu-1, operator: drain}
      - {at: 1m, node: gpu-1, results: {ib-links: fail}, alert: IBPortDown, expect: {reason: the fault IB_port_down waits}}
      - {at: 1h, node: gpu-1, results: {ib-links: pass}, operator: undrain, expect: {actions: [drain, undrain]}}

  - name: force skips the checks, also of a node that was reported or is somebody else's
    timeline:
      - {node: "gpu-[1-2]", results: {xids: fail}}
      - {node: gpu-1, alert: FabricManagerError}
      - {node: gpu-2, world: drained}
      - {at: 1m, node: "gpu-[1-2]", operator: {do: undrain, force: true}, expect: {drained: false, outcome: returned}}
      - {node: gpu-3, operator: {do: undrain, refused: true, says: it is in service}}

  - name: a reboot waits for the job, and leaves a node drained by hand so
    timeline:
      - {node: gpu-1, job: 1h, operator: reboot}
      - {node: gpu-2, operator: drain}
      - {node: gpu-2, operator: reboot}
      - {at: 59m, node: gpu-1, expect: {actions: [drain]}}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot, undrain]}}
      - {node: gpu-2, expect: {actions: [drain, reboot], state: waiting}}

  - name: a reboot beyond per_node asks, and never climbs to a report
    limits: {reboot: {per_node: 0}}
    timeline:
      - {node: gpu-1, operator: reboot, expect: {state: approval}}
      - {node: gpu-1, operator: approve, expect: {actions: [drain, reboot]}}

  - name: replace files one report
    timeline:
      - {node: gpu-1, operator: replace, expect: {actions: [drain, replace]}}
      - {node: gpu-1, operator: {do: replace, refused: true, says: reported already}}
      - {node: gpu-1, results: {xids: fail}, operator: undrain, expect: {actions: [drain, replace], state: replacing}}

  - name: a dry run adds up against the limits, and changes nothing
    timeline:
      - node: "gpu-[1-4]"
        operator:
          do: reboot
          dry_run: true
          says: ["gpu-1: would drain (gate: allow", "reboot (gate: wait", "gpu-4: would drain (gate: wait; planned"]
        expect: {actions: [], incidents: 0}

  - name: a whole rack asks for one approval, and leaves out what is somebody else's
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]"}}
    timeline:
      - {node: gpu-18, world: drained, reason: mine}
      - {at: 1m, rack: r1, operator: {do: reboot, dry_run: true, says: "would reboot gpu-[1-17] (gate: approval"}, expect: {incidents: 0}}
      - {rack: r1, operator: {do: reboot, says: "gpu-18: left out"}, expect: {state: approval, incidents: 1, total: {drain: 0}}}
      - {rack: r1, operator: approve}
      - {at: 10m, node: "gpu-[1-17]", expect: {actions: [drain, reboot, undrain]}}
      - {node: gpu-18, expect: {actions: []}}

  - name: a rack is drained and returned
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]"}}
    timeline:
      - {rack: r1, operator: drain}
      - {rack: r1, operator: approve}
      - {at: 1h, node: gpu-5, results: {xids: fail}}
      - {rack: r1, operator: undrain, expect: {total: {drain: 18, undrain: 17}}}

  - name: a rack's incident is ended by force
    cluster: {nodes: 400, racks: {r1: "gpu-[1-18]"}}
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 1m, node: gpu-9, operator: {do: undrain, refused: true, says: holds it}}
      - {rack: r1, operator: {do: undrain, force: true}}
      - {at: 2m, rack: r1, node: "gpu-[1-18]", expect: {state: closed, actions: [drain, undrain]}}

  - name: an old force does not clear a later Xid
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-1, world: [slurmd-stops], alert: NodeUnhealthy}
      - {at: 20m, node: gpu-1, expect: {state: attention}}
      - {node: gpu-1, world: [slurmd-starts]}
      - {at: 21m, node: gpu-1, operator: {do: undrain, force: true}}
      - {at: 25m, node: gpu-1, expect: {drained: false}}
      - {at: 5h, node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 6h, node: gpu-1, expect: {drained: true}}

  - name: a force does not clear an Xid that came after it
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-1, operator: reboot}
      - {at: 1m, node: gpu-1, operator: {do: undrain, force: true}}
      - {at: 170s, node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1h, node: gpu-1, expect: {drained: true}}

  - name: an operator's drain of a borrowed node holds
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: "gpu-[37-39]", results: {xids: fail}, alert: NodeUnhealthy}
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 30s, node: gpu-15, operator: drain}
      - {node: gpu-16, operator: reboot}
      - {at: 5m, node: gpu-15, expect: {drained: true}}
      - {node: gpu-16, expect: {drained: true}}

  - name: a dry run counts the reports that were filed before it, and leaves no trace
    limits: {replace: {max: 1, per: 24h}}
    timeline:
      - {node: gpu-2, operator: {do: replace, dry_run: true, says: "replace (gate: allow"}}
      - {node: gpu-1, operator: replace}
      - {at: 5m, node: gpu-1, expect: {state: replacing}}
      - {node: gpu-2, operator: {do: replace, dry_run: true, says: "has had 1"}}
