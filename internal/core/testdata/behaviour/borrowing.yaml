scenarios:
  - name: an idle partner is borrowed first, and returned unchecked
    files: &pair
      playbooks/general.yaml: "{remedies: [site-fix], verify: [nccl-pair]}"
    timeline:
      - {node: "gpu-[2-6]", job: 5h}
      - {node: gpu-7, results: {xids: fail}}
      - {at: 1m, node: gpu-1, alert: NodeUnhealthy}
      - {node: gpu-7, expect: {slurm_reason: "test_health_check_failed_20260105 [nodemend]", incidents: 1}}
      - {at: 5m, node: gpu-7, expect: {actions: [drain, undrain], outcome: returned}}

  - name: a bad partner convicts nobody
    files: *pair
    timeline:
      - {node: gpu-2, results: {nccl: fail}}
      - {node: gpu-1, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, expect: {outcome: mended, total: {drain: 3, undrain: 3}}}

  - name: it is given back after a crash, a cancel, a pause and a takeover
    files: *pair
    limits: {drain: {max: 10}}
    timeline:
      - {node: gpu-1, crash: {after: nccl-pair}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 10m10s, node: gpu-1, operator: cancel}
      - {at: 20m, node: gpu-3, alert: NodeUnhealthy}
      - {at: 20m10s, node: gpu-3, world: resumed}
      - {at: 30m, node: gpu-4, alert: NodeUnhealthy}
      - {at: 30m10s, operator: pause}
      - {at: 31m, node: gpu-4, operator: unpause, expect: {timeline: [nccl-pair is stopped]}}
      - {at: 1h, node: "gpu-[2-20]", expect: {drained: false}}

  - name: a partner that a person takes back is not borrowed again
    files: *pair
    timeline:
      - {node: gpu-1, alert: NodeUnhealthy}
      - {at: 10s, node: gpu-2, world: resumed}
      - {at: 10m, node: gpu-2, expect: {actions: [drain]}}
      - {node: gpu-1, expect: {outcome: mended}}

  - name: an alert on a borrowed node keeps it only within the limits
    files: *pair
    limits: {out_of_service: {max: 1}}
    timeline:
      - {at: 1m, node: gpu-1, results: {undrain: {takes: 1m}}, alert: NodeUnhealthy}
      - {at: 70s, node: gpu-2, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: {name: IBPortDown, since: 30s}}
      - {at: 150s, node: gpu-2, expect: {actions: [drain, undrain], state: waiting}}
      - {at: 5m, node: gpu-2, expect: {actions: [drain, undrain, drain, ib-link-up, restart-healthagent, undrain]}}

  - name: a fatal fault keeps it drained, and waits for room for its remedy
    files: *pair
    limits: {out_of_service: {max: 1}}
    timeline:
      - {node: gpu-1, results: {undrain: {takes: 1m}}, alert: NodeUnhealthy}
      - {at: 10s, node: gpu-2, results: {xids: fail}, alert: FabricManagerError}
      - {at: 90s, node: gpu-2, expect: {actions: [drain], state: waiting, reason: out_of_service}}
      - {at: 5m, node: gpu-2, expect: {actions: [drain, replace]}}

  - name: a partner that is idle now replaces a busy one
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-2, job: 100h}
      - {node: "gpu-[3-18]", job: 10m}
      - {at: 20s, node: gpu-1, alert: NCCLBadNode}
      - {at: 5h, node: gpu-1, expect: {state: closed}}
