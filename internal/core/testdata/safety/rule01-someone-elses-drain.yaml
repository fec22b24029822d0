scenarios:
  - name: it keeps its reason, and the fault is shown
    timeline:
      - {node: gpu-1, world: drained, reason: fan swap, results: {xids: fail}}
      - {at: 1m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 2h, node: gpu-1, expect: {actions: [], state: attention, reason: fan swap, slurm_reason: fan swap}}
      - {node: gpu-1, world: resumed}
      - {at: 2h1m, node: gpu-1, expect: {actions: [drain, reboot], slurm_reason: "[nodemend]"}}

  - name: one made since the last poll is seen by the look before the drain
    timeline:
      - {at: 1s, node: gpu-1, world: drained, reason: mine, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, expect: {actions: [], state: attention, slurm_reason: mine}}

  - name: a node that a person set down is theirs too
    timeline:
      - {node: gpu-1, world: set-down, reason: CPU dead, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: attention}}

  - name: our tag with no open incident is not ours
    timeline:
      - {node: gpu-1, world: drained, reason: "health_check_failed_20260105 [nodemend]", alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: attention}}

  - name: it takes no room in the limits
    limits: {out_of_service: {max: 1}, drain: {max: 1}}
    timeline:
      - {at: 1s, node: gpu-1, world: drained, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-2, alert: NodeUnhealthy, expect: {actions: [drain, undrain]}}
