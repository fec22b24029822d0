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
