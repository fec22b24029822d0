scenarios:
  - name: a rack's test takes a node whose own test awaits the gate in the same moment
    cluster: {nodes: 200, racks: {r1: "gpu-[1-6]"}}
    limits: {drain: {max: 100}, out_of_service: {max: 100}}
    files:
      gate/site.rego: |
        package nodemend.gate
        decision := {"verdict": "deny", "reason": "no tests"} if input.action == "borrow"
      playbooks/ib-port-down.yaml: |
        group: {by: rack, min: 6, within: 5m, playbook: rack}
        confirm: [nccl-pair]
        remedies: [[reboot]]
        verify: [nccl-pair]
    timeline:
      - {node: "gpu-[1-6]", alert: IBPortDown}
      - {at: 1m, node: "gpu-[1-6]", resolve: IBPortDown}
      - {at: 10m, reload: {gate/site.rego: "package nodemend.gate\n"}}
      - {at: 1h, node: "gpu-[1-6]", expect: {state: closed, drained: false}}
