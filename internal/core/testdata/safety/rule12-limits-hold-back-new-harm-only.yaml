scenarios:
  - name: all of four nodes get through the default limits
    cluster: {nodes: 4}
    timeline:
      - {node: "gpu-[1-4]", results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy, expect: {total: {drain: 2}}}
      - {at: 1h, node: "gpu-[1-4]", expect: {actions: [drain, reboot, undrain]}}

  - name: an undrain frees the room at once
    cluster: {poll: 1h}
    limits: {out_of_service: {max: 1}}
    timeline:
      - {node: "gpu-[1-2]", results: {health: {takes: 10s}}, alert: NodeUnhealthy}
      - {at: 9s, expect: {total: {drain: 1}}}
      - {at: 10s, expect: {total: {drain: 2}}}

  - name: so does an accepted report
    limits: {out_of_service: {max: 1}}
    timeline:
      - {node: "gpu-[1-2]", results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}, expect: {actions: [drain, replace]}}

  - name: a storm on 10,000 nodes ends
    cluster: {nodes: 10000, poll: 20m}
    limits: {drain: {max: 1%, per: 10m}}
    timeline:
      - {node: "gpu-[1-300]", alert: IBPortDown, expect: {total: {drain: 100}}}
      - {at: 21m, expect: {total: {drain: 300, undrain: 300}, states: {closed: 300}}}

  - name: a partner is borrowed though the fault limits are full
    cluster: {nodes: 4}
    files:
      playbooks/general.yaml: "{remedies: [site-fix], verify: [nccl-pair]}"
    timeline:
      - {node: "gpu-[1-2]", alert: NodeUnhealthy}
      - {at: 10m, node: "gpu-[1-4]", expect: {drained: false, total: {drain: 4, site-fix: 2}}}
