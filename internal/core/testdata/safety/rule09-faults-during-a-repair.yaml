scenarios:
  - name: a worse fault takes over the plan and the reason
    timeline:
      - {node: gpu-1, job: 1h, results: {health: fail}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, replace], issue: XID79, slurm_reason: XID79_, incidents: 1}}

  - name: but lets a reboot finish first
    timeline:
      - {node: gpu-1, results: {health: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, reboot, replace], timeline: [reboot pass, takes over]}}

  - name: a milder one adds its checks, and gets its own ladder if they fail
    timeline:
      - {node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}, ib-link-up: {takes: 1m}}, alert: IBPortDown}
      - {at: 30s, node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, ib-link-up, restart-healthagent, reboot, undrain], incidents: 1}}

  - name: a false worse alert does not get a node reported for the milder fault
    never: [replace]
    timeline:
      - {node: gpu-1, job: 1h, results: {health: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot, undrain]}}

  - name: an alert during the checks makes them run again
    timeline:
      - {node: gpu-1, results: {health: {takes: 1m}}, alert: {name: IBPortDown, labels: {device: ib0}}}
      - {at: 30s, node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: {name: IBPortDown, labels: {device: ib1}}}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, ib-link-up, restart-healthagent, undrain]}}

  - name: one that comes during the undrain opens the next incident
    timeline:
      - {node: gpu-1, results: {undrain: {takes: 5s}}, alert: NodeUnhealthy}
      - {at: 2s, node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1m, node: gpu-1, expect: {actions: [drain, undrain, drain, replace], incidents: 2}}

  - name: our own reboot does not hide a fatal Xid whose alert came late
    never: [undrain]
    timeline:
      - {at: 1m, node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 2m, node: gpu-1, alert: {name: GPUXidError, labels: {xid: "79"}, since: 50s}}
      - {at: 1h, node: gpu-1, expect: {state: attention, reason: wiped the evidence}}
