scenarios:
  - name: a node taken over since the last poll is not rebooted
    cluster: {poll: 10m}
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, takes: 30s}}, alert: NodeUnhealthy}
      - {at: 10s, node: gpu-1, world: drained, reason: mine now}
      - {at: 1m, node: gpu-1, expect: {actions: [drain], outcome: taken_over}}

  - name: nor is it resumed
    cluster: {poll: 10m}
    timeline:
      - {node: gpu-1, results: {health: {takes: 30s}}, alert: NodeUnhealthy}
      - {at: 10s, node: gpu-1, world: drained, reason: mine now}
      - {at: 1m, node: gpu-1, expect: {actions: [drain], slurm_reason: mine now}}

  - name: a failed look-up is not idle
    timeline:
      - {node: gpu-1, job: 10m, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 5m, world: slurm-away}
      - {at: 1h, node: gpu-1, expect: {actions: [drain], state: waiting}}

  - name: a node whose slurmd is absent is not called undrained
    timeline:
      - {node: gpu-1, results: {health: {takes: 30s}}, alert: NodeUnhealthy}
      - {at: 10s, node: gpu-1, world: slurmd-stops}
      - {at: 10m, node: gpu-1, expect: {actions: [drain], state: attention, reason: slurmd is absent}}
      - {node: gpu-1, world: slurmd-starts, operator: retry}
      - {at: 11m, node: gpu-1, expect: {actions: [drain, undrain], state: closed}}
