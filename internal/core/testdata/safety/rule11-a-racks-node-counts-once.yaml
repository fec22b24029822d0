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
