scenarios:
  - name: a node that an order holds is not available while it is in somebody's maintenance
    cluster: {nodes: 4}
    limits: {min_available: 2}
    timeline:
      - {node: gpu-1, operator: drain}
      - {at: 1m, node: "gpu-[1-2]", world: maintenance}
      - {at: 2m, node: gpu-3, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 3m, node: gpu-3, expect: {drained: false, state: waiting, reason: min_available}}
