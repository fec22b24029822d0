scenarios:
  - name: it is stored before the reboot, so a node that never returns can be reported
    timeline:
      - {node: gpu-1, world: will-not-boot, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, restart: enforce}
      - {at: 1h, node: gpu-1, expect: {state: replacing, timeline: [identity pass, reboot again, report]}}

  - name: another machine under the same name is checked afresh, and not rebooted
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 30m, node: gpu-1, world: swapped}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, undrain], timeline: [another machine]}}

  - name: nor reported
    limits: {replace: {max: 1, per: 1h}}
    timeline:
      - {node: "gpu-[1-2]", results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 30m, node: gpu-2, world: swapped}
      - {at: 2h, node: gpu-2, expect: {actions: [drain, undrain]}}

  - name: one read ahead of need lets a dead node be reported
    cluster: {survey: 1s}
    timeline:
      - {at: 5m, restart: enforce}
      - {at: 6m, node: gpu-1, world: dies, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, replace], timeline: [stands in]}}

  - name: but not one from before the node's last boot
    cluster: {survey: 1s}
    timeline:
      - {at: 5m, node: gpu-1, world: [transport-away, powered-down]}
      - {at: 6m, node: gpu-1, world: [swapped, powered-up]}
      - {at: 7m, node: gpu-1, world: dies, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [drain], state: attention, reason: physical host is not known}}
