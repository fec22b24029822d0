scenarios:
  - name: work is kept while Slurm is away, across a restart too
    timeline:
      - {at: 1s, node: gpu-1, world: slurm-away, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, expect: {state: waiting, reason: slurm is away}}
      - {restart: enforce}
      - {at: 20m, node: gpu-2, alert: NodeUnhealthy}
      - {at: 30m, world: slurm-back}
      - {at: 31m, node: "gpu-[1-2]", expect: {actions: [drain, undrain]}}

  - name: and while the cloud is away
    timeline:
      - {node: gpu-1, world: cloud-away, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1h, node: gpu-1, expect: {state: waiting, reason: cloud is away}}
      - {world: cloud-back}
      - {at: 1h6m, node: gpu-1, expect: {actions: [drain, replace], state: replacing}}

  - name: an alert that resolves meanwhile drains nothing
    timeline:
      - {at: 1s, node: gpu-1, world: slurm-away, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, resolve: NodeUnhealthy}
      - {at: 20m, world: slurm-back}
      - {at: 30m, node: gpu-1, expect: {actions: [], outcome: resolved}}

  - name: a job's note is written once Slurm is back
    timeline:
      - {node: gpu-1, job: 5h, results: {xids: fail, drain: {takes: 2s}}, alert: NodeUnhealthy}
      - {at: 1s, world: slurm-away}
      - {at: 5m, world: slurm-back}
      - {at: 6m, node: gpu-1, expect: {timeline: [note-jobs unknown, note-jobs pass]}}
