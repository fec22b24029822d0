scenarios:
  - name: the third fault in a day skips the reboot
    timeline:
      - {at: 0h, node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 90m, restart: enforce}
      - {at: 2h, node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, reboot, undrain, drain, reboot, undrain, drain, replace]}}

  - name: a soft fix that never lasts is skipped too
    limits: {remedy: {per_node: 1}}
    timeline:
      - {at: 0h, node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {at: 1h, node: gpu-1, results: {ib-links: {verdict: fail, until: reboot}}, alert: IBPortDown}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, ib-link-up, restart-healthagent, undrain, drain, reboot, undrain]}}

  - name: a ladder that runs out goes to a person
    files:
      playbooks/general.yaml: "{remedies: [{do: [reboot], attempts: 5}], verify: [health]}"
    timeline:
      - {node: gpu-1, results: {health: fail}, alert: NodeUnhealthy}
      - {at: 5h, node: gpu-1, expect: {actions: [drain, reboot, reboot], state: attention, reason: no remedy left}}

  - name: no shipped playbook reports a host on an alert alone
    limits: {drain: {max: 10}, reboot: {per_node: 0}, remedy: {per_node: 0}}
    never: [replace]
    timeline:
      - {node: gpu-1, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {node: gpu-2, alert: FabricManagerError}
      - {node: gpu-3, alert: IBPortDown}
      - {node: gpu-4, alert: NodeUnhealthy}
      - {at: 1h, node: "gpu-[1-4]", expect: {actions: [drain, undrain]}}

  - name: nor one whose playbook starts with the reboot that is skipped
    limits: {reboot: {per_node: 0}}
    never: [replace]
    timeline:
      - {node: gpu-1, alert: GPUThermalFailure}
      - {node: gpu-2, alert: IBPortFlapping}
      - {at: 1h, node: "gpu-[1-2]", expect: {actions: [drain, undrain]}}

  - name: a node whose alert keeps coming back goes to a person
    limits: {remedy: {per_node: 1}}
    timeline:
      - {at: 0h, node: gpu-1, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, alert: NodeUnhealthy}
      - {at: 2h, node: gpu-1, alert: NodeUnhealthy, expect: {state: attention, drained: true, reason: drained 2 times before}}
      - {node: gpu-1, operator: retry, expect: {drained: false}}

  - name: a flapping alert does not take a fast rack for ever
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]"}}
    limits: {remedy: {per_node: 2}}
    timeline:
      - {alert: &slow {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 10m, alert: *slow}
      - {at: 20m, alert: *slow}
      - {at: 1h, rack: r1, expect: {state: approval, total: {drain: 36}}}
