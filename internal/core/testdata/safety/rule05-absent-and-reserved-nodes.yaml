scenarios:
  - name: an alert about a powered-down node changes nothing
    timeline:
      - {node: gpu-1, world: powered-down}
      - {at: 1m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: none, notice: powered down}}

  - name: nor when it powered down since the last poll
    timeline:
      - {at: 1s, node: gpu-1, world: powered-down, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, expect: {actions: [], outcome: gone}}

  - name: an absent node is never undrained
    never: [undrain]
    timeline:
      - {node: gpu-1, results: {health: {takes: 10s}}, alert: NodeUnhealthy}
      - {at: 5s, node: gpu-1, world: removed}
      - {at: 1h, node: gpu-1, expect: {state: attention, reason: gone from Slurm}}

  - name: in a maintenance reservation the fault is recorded, and looked at afterwards
    timeline:
      - {node: gpu-1, world: maintenance, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: waiting, reason: maintenance}}
      - {node: gpu-1, world: maintenance-ends}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot, undrain]}}

  - name: a held node that was mended during maintenance is not rebooted
    timeline:
      - {node: gpu-1, job: 30m, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, world: maintenance}
      - {at: 1h, node: gpu-1, results: {xids: pass}, world: maintenance-ends}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, undrain]}}

  - name: a bad rack stays drained after somebody's reservation
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: "gpu-[1-18]", results: {nccl: fail}}
      - {alert: {name: RackFault, labels: {rack: r1}}}
      - {rack: r1, operator: approve}
      - {at: 20m, rack: r1, node: "gpu-[1-18]", expect: {state: attention, drained: true}}
      - {node: "gpu-[1-18]", world: [maintenance]}
      - {at: 2h, node: "gpu-[1-18]", world: [maintenance-ends]}
      - {at: 3h, node: "gpu-[1-18]", expect: {drained: true}}
