scenarios:
  - name: a check in triage gets no reboot, since the node is not drained
    files: {playbooks/general.yaml: "triage: [health]\nremedies: [[reboot]]\nverify: [xids]"}
    timeline:
      - {node: gpu-1, results: {health: {verdict: fail, wants: reboot}}, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot, undrain], timeline: ["health wants reboot, which is not run", "action drain pass"]}}

  - name: a playbook that does not drain gets no remount and no report from a check
    files: {playbooks/general.yaml: "drain: false\nconfirm: [health]\nremedies: []\nverify: [xids]"}
    never: [remount, replace]
    timeline:
      - {node: gpu-1, results: {health: {verdict: fail, wants: remount}}, alert: NodeUnhealthy}
      - {node: gpu-2, results: {health: {verdict: fail, wants: replace}}, alert: NodeUnhealthy}
      - {at: 1h, node: "gpu-[1-2]", expect: {state: attention, timeline: [which is not run]}}

  - name: a folder that names no checks for new hardware runs only the playbook's
    files: {checks.yaml: ""}
    timeline:
      - {node: gpu-1, operator: replace, results: {gemm: fail}}
      - {at: 1h, node: gpu-1, operator: {do: replace, done: true}}
      - {at: 2h, node: gpu-1, expect: {drained: false, total: {drain: 1}}}

  - name: no partner is borrowed when there is no way to the node
    cluster: {transport: false}
    timeline:
      - {node: gpu-1, alert: NCCLBadNode}
      - {at: 1h, node: gpu-1, expect: {state: attention, total: {drain: 1}}}

  - name: no rack is borrowed when there is no way to its nodes
    cluster: {transport: false, racks: {r1: "gpu-[1-8]"}}
    never: [drain]
    timeline:
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 1h, rack: r1, expect: {state: attention}}
