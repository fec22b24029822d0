scenarios:
  - name: faults that trickle in are grouped before their next rung
    cluster: &racks {nodes: 200, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    never: [reboot]
    timeline:
      - {node: "gpu-[1-5]", job: 10m, results: {ib-links: fail}, alert: IBPortDown}
      - {at: 2m, node: gpu-6, results: {ib-links: fail}, alert: IBPortDown}
      - {at: 20m, node: gpu-7, results: {ib-links: fail}, alert: IBPortDown}
      - {at: 21m, restart: enforce}
      - {at: 1h, node: "gpu-[1-7]", expect: {state: waiting, reason: one of many, drained: true, incidents: 1}}

  - name: too few, too far apart, or in no rack, they are no group
    cluster: *racks
    limits: {drain: {max: 100}, out_of_service: {max: 100}, reboot: {concurrent: 100}}
    timeline:
      - {node: "gpu-[1-5,19-23,101-110]", job: 1h, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 6m, node: gpu-6, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 2h, expect: {incidents: 21, total: {reboot: 21, undrain: 21}}}

  - name: a rack can be known by a label alone
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: {name: IBPortDown, labels: {rack: a}}}
      - {rack: a, expect: {state: approval, issue: rack_IB_port_down}}

  - name: a group whose alerts resolve before its drain is over
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]"}}
    timeline:
      - {node: "gpu-[1-10]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 1m, node: "gpu-[1-10]", results: {ib-links: pass}, resolve: IBPortDown}
      - {at: 2m, rack: r1, node: "gpu-[1-18]", expect: {outcome: resolved, drained: false, states: {waiting: 0}}}

  - name: a parent that does not drain suspends its members' drains
    cluster: *racks
    files:
      playbooks/rack.yaml: "{drain: false, remedies: [site-fix], verify: [ib-links]}"
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 1h, rack: r1, expect: {state: attention, total: {drain: 0, site-fix: 1}}}

  - name: one bad node neither keeps its rack out nor goes back with it
    cluster: *racks
    limits: {drain: {max: 100}, out_of_service: {max: 100}}
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 10m, node: "gpu-[1-6]", results: {ib-links: pass}}
      - {node: gpu-15, results: {nvlink: fail}}
      - {at: 1h, node: "gpu-[1-14,16-18]", expect: {actions: [drain, undrain]}}
      - {node: gpu-15, expect: {actions: [drain, reboot, replace]}}

  - name: cancelling the rack returns no node unchecked, and lets each fault go on
    cluster: *racks
    limits: {drain: {max: 100}, out_of_service: {max: 100}}
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {at: 10m, rack: r1, operator: cancel}
      - {at: 20m, node: "gpu-[7-18]", expect: {actions: [drain], state: closed, notice: "orphans: gpu-7,"}}
      - {node: "gpu-[1-6]", expect: {outcome: mended}}
      - {rack: r1, operator: undrain}
      - {at: 21m, node: "gpu-[7-18]", expect: {actions: [drain, undrain]}}

  - name: a member that needs a person is left out of the rack's test
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-1, world: [transport-away]}
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 5m, node: "gpu-[1-6]", results: {ib-links: pass}, world: [transport-back]}
      - {rack: r1, operator: approve}
      - {at: 1h, expect: {states: {working: 0}}}

  - name: members of a dissolved group go on
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-18, job: 100h}
      - {at: 20s, alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 1m, node: "gpu-[5-6]", resolve: IBPortDown}
      - {at: 20h, node: gpu-4, expect: {drained: true}}
      - {node: gpu-1, expect: {state: replacing}}

  - name: a rack's drain takes a node that was on loan
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-1, results: {nccl: fail}, alert: NCCLBadNode}
      - {node: "gpu-[1-18]", results: {nvlink: pass}}
      - {at: 90s, node: "gpu-[1-18]", results: {ib-links: fail}}
      - {alert: {name: RackFault, labels: {rack: r1}}}
      - {rack: r1, operator: approve}
      - {at: 3h, node: "gpu-[2-18]", expect: {drained: true}}

  - name: many of Slurm's own drains are one incident, and an Xid among them is still acted on
    enable: &slurms [adopt-prolog-epilog-error, adopt-unexpected-reboot, adopt-gpu-count-low]
    cluster: {nodes: 100}
    never: [reboot]
    timeline:
      - {node: "gpu-[1-40]", results: {xids: fail}, world: drained, reason: Epilog error}
      - {at: 10m, expect: {incidents: 1, states: {attention: 1}, total: {adopt: 0}}}
      - {node: gpu-7, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {node: gpu-90, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 20m, node: gpu-7, expect: {actions: [adopt, replace]}}
      - {node: gpu-90, expect: {actions: [drain, replace]}}

  - name: drains for different reasons are no group
    enable: *slurms
    timeline:
      - {node: "gpu-[1-2]", world: set-down, reason: Node unexpectedly rebooted}
      - {node: gpu-3, world: drained, reason: gres/gpu count reported lower than configured (7 < 8)}
      - {at: 10m, node: "gpu-[1-3]", expect: {outcome: transient, incidents: 3}}

  - name: once a person cancels the group, each of its nodes goes on by itself
    enable: *slurms
    timeline:
      - {node: "gpu-[1-4]", world: set-down, reason: Node unexpectedly rebooted}
      - {at: 10m, expect: {states: {attention: 1}, total: {undrain: 0}}}
      - {operator: {do: cancel, nodes: 20260105-5}}
      - {at: 20m, node: "gpu-[1-4]", expect: {outcome: transient, drained: false}}
