scenarios:
  - name: a program's reason from before a person took the node does not drain it after their resume
    timeline:
      - {node: gpu-1, job: 5h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, restart: observe}
      - {at: 2m, node: gpu-1, world: drained, reason: SlurmdSpoolDir is full}
      - {at: 3m, node: gpu-1, world: drained, reason: clearing the disk}
      - {at: 4m, node: gpu-1, world: resumed}
      - {at: 5m, restart: enforce}
      - {at: 10m, node: gpu-1, expect: {drained: false, outcome: taken_over, actions: [drain]}}
