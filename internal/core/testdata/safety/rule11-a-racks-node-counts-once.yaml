scenarios:
  - name: a node that its rack takes while its own drain awaits the gate uses one drain of the limit
    cluster: {nodes: 200, racks: {r1: "gpu-[1-6]"}}
    limits: {drain: {max: 7, per: 1h}, out_of_service: {max: 100}}
    files:
      gate/site.rego: |
        package nodemend.gate
        decision := {"verdict": "deny", "reason": "no drains"} if input.action == "drain"
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 1m, reload: {gate/site.rego: "package nodemend.gate\n"}}
      - {at: 2m, node: gpu-7, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 3m, node: "gpu-[1-7]", expect: {drained: true}}

  - name: a drain that a rack still owes keeps its room in the limit, however long it waits
    cluster: {nodes: 200, racks: {r1: "gpu-[1-6]"}}
    limits: {drain: {max: 6, per: 10m}, out_of_service: {max: 100}}
    timeline:
      - {node: "gpu-[1-6]", results: {ib-links: fail}, crash: {before: drain}, world: slurm-away, alert: IBPortDown}
      - {at: 29m, node: gpu-11, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 30m, world: slurm-back}
      - {at: 36m, node: "gpu-[1-6]", expect: {drained: true}}
      - {node: gpu-11, expect: {drained: false, state: waiting}}
