scenarios:
  - name: orders are free of the fault limits
    limits: {planned: 6, out_of_service: 1}
    timeline:
      - {node: gpu-20, results: {ib-links: fail}, job: 5h, alert: IBPortDown}
      - {node: "gpu-[1-7]", operator: {do: drain, dry_run: true, says: ["gpu-6: would drain (gate: allow", "gpu-7: would drain (gate: wait; planned"]}}
      - {node: "gpu-[1-7]", operator: drain, expect: {total: {drain: 7}}}

  - name: a rack that fits within planned needs no approval
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]"}}
    limits: {planned: 50%}
    timeline:
      - {rack: r1, operator: drain, expect: {total: {drain: 18}}}

  - name: an order for a faulty node keeps to the fault limits, and its dry run says so
    limits: {out_of_service: 0, planned: 3}
    timeline:
      - {node: gpu-1, results: {ib-links: fail}, alert: IBPortDown}
      - {node: gpu-1, operator: {do: reboot, dry_run: true, says: "would drain (gate: wait; out_of_service"}}
      - {node: gpu-1, operator: reboot, expect: {drained: false, reason: out_of_service}}

  - name: held nodes that are gone from Slurm leave the counts
    timeline:
      - {node: "gpu-[1-3]", job: 20h, results: {ib-links: fail}, alert: IBPortDown}
      - {node: "gpu-[4-6]", operator: drain}
      - {at: 20m, node: gpu-7, results: {ib-links: fail}, job: 20h, alert: IBPortDown, expect: {drained: false}}
      - {node: gpu-8, operator: drain, expect: {drained: false}}
      - {node: "gpu-[1-6]", world: removed}
      - {at: 21m, node: "gpu-[7-8]", expect: {drained: true}}
      - {node: "gpu-[1-3]", world: added}
      - {at: 40m, node: gpu-9, results: {ib-links: fail}, alert: IBPortDown, expect: {drained: false, reason: out_of_service}}

  - name: a node that is gone from Slurm in mid-reboot frees its reboot slot
    timeline:
      - {node: "gpu-[1-2]", boot: 9m, results: {health: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 3m, node: gpu-1, world: removed, expect: {total: {reboot: 1}}}
      - {at: 4m, expect: {total: {reboot: 2}}}
