scenarios:
  - name: repeats, a second Alertmanager and a new start are one fault
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: {name: NodeUnhealthy, labels: {replica: a}}}
      - {node: gpu-1, alert: {name: NodeUnhealthy, labels: {replica: a}}}
      - {node: gpu-1, alert: {name: NodeUnhealthy, labels: {replica: b}}}
      - {at: 1m, node: gpu-1, alert: {name: NodeUnhealthy, labels: {replica: a}}}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot, undrain], incidents: 1}}

  - name: an alert that never resolves strands nothing, and drains nothing again
    cluster: {poll: 10m}
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 3d, node: gpu-1, alert: {name: NodeUnhealthy, since: 0s}, expect: {actions: [drain, reboot, undrain], incidents: 1}}

  - name: a start that arrives after its end opens nothing
    limits: {drain: {max: 0}}
    timeline:
      - {node: gpu-1, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, resolve: NodeUnhealthy}
      - {at: 2m, node: gpu-1, alert: {name: NodeUnhealthy, since: 0s}, expect: {incidents: 1, state: closed}}
      - {at: 1h, node: gpu-1, alert: {name: NodeUnhealthy, since: 0s}, expect: {incidents: 2}}

  - name: the end of an earlier episode does not end this one
    limits: {drain: {max: 0}}
    timeline:
      - {at: 5m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 6m, node: gpu-1, resolve: {name: NodeUnhealthy, since: 4m}, expect: {state: waiting}}

  - name: an application's Xid drains nothing
    timeline:
      - {node: gpu-1, alert: {name: GPUXidError, labels: {xid: "13"}}}
      - {node: gpu-1, alert: {name: GPUXidError, labels: {xid: "43"}}, expect: {actions: [], state: none}}

  - name: an alert dated in the future hides no later one
    timeline:
      - {node: gpu-1, alert: {name: NodeUnhealthy, since: 300d}}
      - {at: 1m, node: gpu-1, alert: {name: NodeUnhealthy, since: 300d}, expect: {incidents: 1}}
      - {at: 1h, node: gpu-1, alert: NodeUnhealthy, expect: {incidents: 2}}

  - name: what nodemend tells people never comes back as a fault
    timeline:
      - {node: gpu-1, alert: {name: NodeUnhealthy, labels: {source: nodemend}}, expect: {state: none}}

  - name: a second sender's later start does not drain a mended node again
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: {name: NodeUnhealthy, since: 0s}}
      - {at: 20m, node: gpu-1, alert: {name: NodeUnhealthy, since: 7s}}
      - {at: 30m, node: gpu-1, expect: {actions: [drain, reboot, undrain], incidents: 1}}

  - name: an alert that starts an hour ahead and resolves while it waits drains nothing
    timeline:
      - {operator: pause, reason: a change}
      - {node: gpu-1, results: {ib-links: fail}, alert: {name: IBPortDown, since: 1h}}
      - {at: 1m, node: gpu-1, resolve: IBPortDown}
      - {at: 2m, operator: unpause}
      - {at: 3m, node: gpu-1, alert: {name: IBPortDown, since: 1h}}
      - {at: 5m, node: gpu-1, expect: {actions: [], outcome: resolved, incidents: 1}}

  - name: a start that lay 200 seconds ahead hides no real alert
    timeline:
      - {node: gpu-1, alert: {name: IBPortDown, since: 200s}}
      - {at: 10s, node: gpu-1, resolve: IBPortDown}
      - {at: 1m, node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {at: 2m, node: gpu-1, expect: {outcome: mended, incidents: 2}}

  - name: a start that comes after its own end drains nothing, unless the fault is latched
    timeline:
      - {at: 5m, node: gpu-1, resolve: IBPortDown}
      - {node: gpu-2, resolve: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 6m, node: gpu-1, alert: {name: IBPortDown, since: 1m}}
      - {node: gpu-2, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}, since: 1m}}
      - {at: 7m, node: gpu-1, expect: {state: none}}
      - {node: gpu-2, expect: {actions: [drain, replace]}}
      - {node: gpu-1, alert: IBPortDown}
      - {at: 8m, node: gpu-1, expect: {actions: [drain, undrain]}}
