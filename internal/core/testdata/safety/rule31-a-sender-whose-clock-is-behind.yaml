scenarios:
  - name: a new alert drains a node that has returned, though its sender's clock is an hour behind
    timeline:
      - {at: 2h, node: gpu-1, alert: {name: NodeUnhealthy, since: 1h}}
      - {at: 2h5m, node: gpu-1, resolve: {name: NodeUnhealthy, since: 1h5m}, expect: {actions: [drain, undrain]}}
      - {at: 2h10m, node: gpu-1, alert: {name: NodeUnhealthy, since: 1h10m}}
      - {at: 2h15m, node: gpu-1, expect: {actions: [drain, undrain, drain, undrain]}}

  - name: so it does after a person's resume
    timeline:
      - {at: 2h, node: gpu-1, job: 5h, results: {xids: fail}, alert: {name: NodeUnhealthy, since: 1h}}
      - {at: 2h5m, node: gpu-1, world: resumed}
      - {at: 2h10m, node: gpu-1, alert: {name: NodeUnhealthy, since: 1h10m}}
      - {at: 2h15m, node: gpu-1, expect: {drained: true}}
