scenarios:
  - name: a worse alert that the reboot sets off takes nothing over
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, alert: IBPortDown}
      - {at: 4m, node: gpu-1, expect: {state: waiting, reason: own reboot}}
      - {at: 5m, node: gpu-1, resolve: IBPortDown, expect: {actions: [drain, reboot, undrain], incidents: 1}}

  - name: unless it lasts
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, alert: IBPortDown}
      - {at: 4m, node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}}}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, reboot, ib-link-up, restart-healthagent, undrain]}}

  - name: a milder one only adds its checks
    timeline:
      - {node: gpu-1, results: {ib-links: {verdict: fail, until: reboot}}, alert: IBPortDown}
      - {at: 1m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 4m, node: gpu-1, expect: {outcome: mended, incidents: 1}}

  - name: one that is delivered after the node's return drains nothing
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 4m, node: gpu-1, alert: {name: IBPortDown, since: 2m}}
      - {at: 5m, node: gpu-1, resolve: IBPortDown}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot, undrain], outcome: resolved}}

  - name: one that starts after its return is a fault at once
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 4m, node: gpu-1, alert: IBPortDown, expect: {actions: [drain, reboot, undrain, drain, undrain]}}

  - name: the heat of our own load test is no fault
    never: [reboot]
    timeline:
      - {node: gpu-1, alert: GPUPerformanceDegraded}
      - {at: 30s, node: gpu-1, alert: GPUThermalFailure}
      - {at: 3m, node: gpu-1, resolve: GPUThermalFailure}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, undrain], incidents: 1}}
