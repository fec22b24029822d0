scenarios:
  - name: a rack is accepted but for the nodes that fail, which stay out with no remedy
    cluster: &racks {racks: {r1: "gpu-[1-7]", r2: "gpu-[8-9]"}}
    limits: &roomy {planned: {max: 10}}
    never: [reboot, replace]
    timeline:
      - {node: gpu-2, results: {gemm: fail}}
      - {node: gpu-3, results: {ib-rate: fail}}
      - {node: "gpu-[1-9]", operator: &accept {do: run, playbook: acceptance, together: true, for: 1h}}
      - {at: 55m, expect: {total: {drain: 9, undrain: 0}}}
      - {at: 90m, node: "gpu-[2-3]", expect: {state: attention, drained: true, campaign: {state: finished, nodes: {done: "gpu-[1,4-9]", failed: "gpu-[2-3]"}}}}
      - {node: gpu-1, expect: {actions: [drain, undrain], timeline: ["rounds of gemm", "gpu-[1,4-7]: simulated"]}}
      - {node: gpu-9, expect: {timeline: ["gpu-[8-9]: simulated"]}}
      - {node: gpu-3, results: {ib-rate: pass}, operator: retry}
      - {at: 2h, node: gpu-3, expect: {drained: true}}
      - {at: 3h, node: gpu-3, expect: {state: closed, timeline: ["rounds of gemm", "nccl-rack borrows"]}}

  - name: a dry run guesses nothing about the other tests
    timeline:
      - {node: gpu-1, operator: {do: run, playbook: acceptance, together: true, for: 6s, dry_run: true, says: ["would take at least 6s"]}, expect: {actions: []}}

  - name: no acceptance starts while its load tests are all skipped
    files: {checks.yaml: &unloaded "skip: [gemm, thermal, nccl]"}
    never: [drain]
    timeline:
      - {node: gpu-1, operator: {do: run, playbook: acceptance, together: true, refused: true, says: ["skips gemm, thermal, nccl", add load-loop to skip]}}
      - {at: 1h, expect: {campaign: {state: none}}}

  - name: a new node stays out while its load tests are all skipped
    enable: [new-node]
    files: {checks.yaml: *unloaded}
    cluster: {absent: gpu-1}
    never: [undrain]
    timeline:
      - {at: 5m, node: gpu-1, world: added}
      - {at: 5h, node: gpu-1, expect: {state: attention, drained: true, reason: no load would be put}}

  - name: a site that skips the loop itself accepts nodes with no load
    files: {checks.yaml: "skip: [gemm, thermal, nccl, load-loop]"}
    timeline:
      - {node: gpu-1, operator: *accept}
      - {at: 2h, expect: {campaign: {nodes: {done: gpu-1}}}}

  - name: of a slow pair, only the node that is also slow with a good one fails
    cluster: *racks
    limits: *roomy
    files:
      playbooks/acceptance.yaml: "{remedies: [], verify: [{name: load-loop, with: {tests: gemm}}, nccl-rack]}"
    timeline:
      - {node: "gpu-[1,6]", results: {nccl: fail}}
      - {node: "gpu-[1-7]", operator: *accept}
      - {at: 2h, node: "gpu-[1,6]", expect: {state: attention, timeline: ["it fails with the good node"], campaign: {nodes: {done: "gpu-[2-5,7]"}}}}

  - name: nodes that pass in pairs and fail together all stay out, and none is blamed
    cluster: *racks
    limits: *roomy
    timeline:
      - {node: "gpu-[1-2]", world: switch-fails}
      - {node: "gpu-[1-4]", operator: *accept}
      - {at: 2h, node: "gpu-[1-4]", expect: {state: attention, timeline: ["no node is to blame"], total: {undrain: 0}}}

  - name: restarts lose no round, and a node that is taken during the rack's test keeps no other out
    cluster: *racks
    limits: *roomy
    timeline:
      - {node: "gpu-[1-6]", operator: *accept}
      - {at: 30m, restart: enforce}
      - {at: 62m, restart: enforce}
      - {at: 62m30s, node: gpu-2, expect: {reason: borrowed}}
      - {node: gpu-2, operator: cancel}
      - {at: 85m, expect: {campaign: {state: finished, nodes: {done: "gpu-[1,3-6]", skipped: gpu-2}}}}

  - name: a rack that does not fit the limit goes in turns, with no wait for each other
    cluster: {nodes: 10, racks: {r1: "gpu-[1-6]"}}
    timeline:
      - {node: "gpu-[1-6]", operator: {do: run, playbook: acceptance, together: true, for: 10m, says: ["lets only 3", "approve campaign-1 --action drain"]}}
      - {at: 5m, expect: {total: {drain: 3}}}
      - {at: 50m, expect: {campaign: {nodes: {done: "gpu-[1-6]"}}}}
      - {node: "gpu-[1-6]", operator: *accept}
      - {at: 51m, operator: {do: approve, nodes: campaign-2, action: drain}}
      - {at: 2h, node: gpu-6, expect: {timeline: ["gpu-[1-6]: simulated"], campaign: {nodes: {done: "gpu-[1-6]"}}}}

  - name: nodes that were added drained use none of the limit, and a long burn-in is not overdue
    cluster: {nodes: 10, racks: {r1: "gpu-[1-6]"}}
    timeline:
      - {node: "gpu-[1-6]", world: drained, reason: new}
      - {at: 1m, node: "gpu-[1-6]", operator: {do: run, playbook: acceptance, together: true, for: 8h, says: [all at once]}}
      - {at: 7h, node: "gpu-[1-6]", expect: {state: working, reason: load-loop}}
      - {at: 9h, expect: {total: {undrain: 6}, campaign: {nodes: {done: "gpu-[1-6]"}}}}

  - name: only a node that Slurm has never shown is new, across restarts and power cycles
    enable: [new-node]
    cluster: {absent: "gpu-[1-3]"}
    timeline:
      - {node: gpu-4, world: powered-down}
      - {at: 5m, node: gpu-4, world: powered-up}
      - {node: gpu-5, world: removed}
      - {at: 10m, restart: enforce}
      - {at: 12m, node: gpu-5, world: added}
      - {node: gpu-6, alert: NewNode}
      - {at: 15m, expect: {total: {drain: 0}}}
      - {node: gpu-1, world: added}
      - {at: 20m, node: gpu-2, world: added}
      - {node: gpu-3, world: [drained, added], reason: "not cabled yet"}
      - {at: 25m, restart: enforce}
      - {at: 5h, expect: {total: {drain: 2}, campaign: {state: finished, nodes: {done: "gpu-[1-2]"}}}}
      - {node: gpu-3, world: resumed}
      - {at: 10h, expect: {campaign: {state: finished, nodes: {done: gpu-3}}}}

  - name: a rule that adopts takes a new node that is drained
    files: {rules/68-new-nodes.yaml: "rules: [{name: new-node, when: event.name == 'NewNode', run: acceptance, adopt: true}]"}
    cluster: {absent: gpu-1}
    timeline:
      - {at: 5m, node: gpu-1, world: [drained, added], reason: new}
      - {at: 5h, node: gpu-1, expect: {actions: [adopt, undrain], campaign: {nodes: {done: gpu-1}}}}

  - name: a node that power saving starts is not new
    enable: [new-node]
    cluster: {power_saving: new, absent: gpu-1}
    never: [drain]
    timeline:
      - {at: 5m, node: gpu-1, world: added}
      - {at: 1h, expect: {campaign: {state: none}}}

  - name: observe mode starts nothing on a new node, nor does enforce mode later
    enable: [new-node]
    mode: observe
    never: [drain]
    cluster: {absent: gpu-1}
    timeline:
      - {at: 5m, node: gpu-1, world: added}
      - {at: 10m, restart: enforce}
      - {at: 1h, expect: {campaign: {state: none}}}
