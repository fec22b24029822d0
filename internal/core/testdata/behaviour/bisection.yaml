scenarios:
  - name: a rack that is fast is returned after one run
    cluster: &racks {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - alert: &slow {name: NCCLBandwidthLow, labels: {rack: r1}}
      - {at: 1m, rack: r1, node: "gpu-[1-18]", expect: {outcome: transient, actions: [drain, undrain], incidents: 1}}

  - name: a good half goes back as soon as it is cleared
    cluster: *racks
    timeline:
      - {node: gpu-2, results: {nccl: fail}}
      - alert: *slow
      - {at: 2m, node: "gpu-[13-18]", expect: {actions: [drain, undrain]}}
      - {at: 1h, rack: r1, expect: {timeline: [gpu-2 is to blame]}}
      - {node: gpu-2, expect: {actions: [drain, reboot, replace], slurm_reason: NCCL_low_}}

  - name: two bad nodes in different halves, across a crash
    cluster: *racks
    timeline:
      - {node: "gpu-[3,16]", results: {nccl: {verdict: fail, until: reboot}}}
      - {alert: *slow, crash: {after: nccl-bisect}}
      - {at: 150s, restart: enforce}
      - {at: 1h, node: "gpu-[3,16]", expect: {actions: [drain, reboot, undrain], total: {reboot: 2}}}
      - {node: "gpu-[1-18]", expect: {drained: false}}

  - name: a rack in which every run is slow is one rack incident
    cluster: *racks
    never: [reboot, replace]
    timeline:
      - {node: "gpu-[1-18]", results: {nccl: fail}}
      - alert: *slow
      - {at: 10m, rack: r1, expect: {state: approval, issue: rack_failure, incidents: 1}}
      - {rack: r1, operator: approve}
      - {at: 30m, rack: r1, node: "gpu-[1-18]", expect: {state: attention, slurm_reason: rack_failure_}}
      - {node: "gpu-[1-18]", results: {nccl: pass}}
      - {at: 2h, rack: r1, node: "gpu-[1-18]", expect: {state: closed, drained: false}}

  - name: so is one whose halves only fail together, and it keeps the nodes if the limits allow
    cluster: *racks
    limits: {drain: {max: 100%}, out_of_service: {max: 100%}}
    timeline:
      - {node: "gpu-[1-9]", world: switch-fails}
      - alert: *slow
      - {at: 20m, rack: r1, node: "gpu-[1-18]", expect: {state: attention, actions: [drain], slurm_reason: rack_failure_, timeline: [fail together]}}

  - name: a busy rack needs an approval, and its jobs finish first
    cluster: *racks
    timeline:
      - {node: "gpu-[1-3]", job: 2h, world: job-queued}
      - {at: 1m, alert: *slow}
      - {at: 1h, rack: r1, expect: {state: approval, reason: 3 of them have jobs, total: {drain: 0}}}
      - {rack: r1, operator: approve}
      - {at: 3h, node: "gpu-[1-3]", expect: {actions: [drain, undrain, job]}}

  - name: a job that started since the last poll makes the rack busy too
    cluster: *racks
    timeline:
      - {at: 20s, node: gpu-2, job: 2h}
      - {at: 21s, alert: *slow}
      - {at: 1m, rack: r1, expect: {state: approval, reason: 1 of them have jobs, total: {drain: 0}}}

  - name: a second rack waits for the borrow limit
    cluster: *racks
    timeline:
      - alert: *slow
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r2}}, rack: r2, expect: {state: waiting, total: {drain: 18}}}
      - {at: 5m, rack: r2, expect: {state: closed, total: {drain: 36, undrain: 36}}}

  - name: a run that cannot tell blames nobody
    cluster: *racks
    timeline:
      - {node: gpu-1, results: {nccl: unknown}}
      - alert: *slow
      - {at: 1h, rack: r1, node: "gpu-[1-18]", expect: {state: attention, actions: [drain, undrain]}}

  - name: a rack that nobody knows is shown
    timeline:
      - {alert: *slow, expect: {incidents: 0, notice: of which no node is known}}

  - name: a switch fault reports no node
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: "gpu-[13-18]", world: [switch-fails]}
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 2h, rack: r1, expect: {issue: rack_failure, total: {reboot: 0, replace: 0}}}

  - name: a fatal Xid on a borrowed node does not go back
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: "gpu-[37-39]", results: {xids: fail}, alert: NodeUnhealthy}
      - {node: gpu-2, results: {nccl: fail}}
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 30s, node: gpu-15, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 9m, node: gpu-15, expect: {drained: true}}
      - {node: gpu-2, expect: {drained: true}}
