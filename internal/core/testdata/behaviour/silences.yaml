scenarios:
  - name: a silence of the node holds its drain across a restart, and it goes on when the silence runs out
    timeline:
      - {node: gpu-1, silence: {for: 1d, by: the day shift}, reason: swapping a cable}
      - {node: "gpu-[1-2]", results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 10m, restart: enforce}
      - {at: 23h, node: gpu-1, expect: {actions: [], state: waiting, reason: "by the day shift until 2026-01-06 09:00:00 UTC: swapping a cable"}}
      - {node: gpu-2, expect: {outcome: mended}}
      - {at: 25h, node: gpu-1, expect: {actions: [drain, reboot, undrain], timeline: [no new action starts, holds it no longer]}}

  - name: checks go on under a silence and a lost drain is put back, but the undrain waits
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, boot: 12m, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, silence: 5h}
      - {at: 1h, node: gpu-1, expect: {drained: true, state: waiting, reason: silenced, timeline: [it is put back, every check passes]}}
      - {node: gpu-1, silence: {ends: true}, expect: {outcome: mended}}

  - name: what a person mended under a silence is checked, and not rebooted
    timeline:
      - {node: gpu-1, silence: 1h, alert: GPUThermalFailure}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, undrain]}}

  - name: a silence of any one of the fault's alerts holds it
    timeline:
      - {silence: {for: 1h, matchers: [alertname=IBPortDown, device=mlx5_ib2]}}
      - {node: gpu-1, operator: pause, alert: {name: IBPortDown, labels: {device: mlx5_ib1}}}
      - {node: gpu-1, alert: {name: IBPortDown, labels: {device: mlx5_ib2}}}
      - {node: gpu-2, alert: {name: IBPortDown, labels: {device: mlx5_ib1}}}
      - {restart: enforce}
      - {operator: unpause}
      - {at: 30m, node: gpu-1, expect: {actions: [], reason: silenced}}
      - {node: gpu-2, expect: {state: closed}}

  - name: a node is silenced by any label and spelling
    timeline:
      - {silence: {for: 1h, matchers: ["instance=GPU-1.example.org:9100", job=node]}}
      - {silence: {for: 1h, matchers: ["instance=~gpu-2:.*"]}}
      - {silence: {for: 1h, matchers: ["Hostname=~gpu-[34]", "node!=gpu-4"]}}
      - {node: "gpu-[1-4]", alert: NodeUnhealthy}
      - {at: 30m, node: "gpu-[1-3]", expect: {actions: [], reason: silenced}}
      - {node: gpu-4, expect: {state: closed}}

  - name: silences of other alerts, of another cluster and of nodemend's own alerts hold nothing
    timeline:
      - {silence: {for: 1h, matchers: [node=gpu-1, alertname=DiskFull]}}
      - {silence: {for: 1h, matchers: [node=gpu-1, cluster=west]}}
      - {silence: {for: 1h, matchers: ["instance=~.+", job=mysql]}}
      - {silence: {for: 1h, matchers: [source=nodemend]}}
      - {silence: {for: 1h, matchers: [source=nodemend, node=gpu-1]}}
      - {silence: {for: 1h, matchers: [nodemend_node=gpu-1]}}
      - {node: gpu-1, alert: {name: NodeUnhealthy, labels: {cluster: east}}}
      - {at: 30m, node: gpu-1, expect: {state: closed}}

  - name: a broad silence holds every fault that it matches, and a person is reminded after a week
    timeline:
      - {silence: {for: 30d, matchers: ["alertname=~.+"]}}
      - {node: "gpu-[1-3]", alert: NodeUnhealthy}
      - {at: 6d, expect: {states: {waiting: 3}, total: {drain: 0}}}
      - {at: 8d, expect: {states: {attention: 3}, total: {drain: 0}}}

  - name: a silence that begins later holds nothing until then
    timeline:
      - {node: gpu-1, silence: {in: 2m, for: 1h}, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 30m, node: gpu-1, expect: {actions: [drain, reboot], reason: silenced}}
      - {at: 2h, node: gpu-1, expect: {outcome: mended}}

  - name: an order goes past an earlier silence, and not past a later one
    timeline:
      - {node: gpu-1, silence: 5h}
      - {at: 1m, node: gpu-1, operator: reboot}
      - {at: 30m, node: gpu-1, expect: {actions: [drain, reboot, undrain]}}
      - {node: gpu-2, job: 1h, operator: reboot}
      - {at: 40m, node: gpu-2, silence: 5h}
      - {at: 3h, node: gpu-2, expect: {actions: [drain], reason: silenced}}

  - name: an undrain returns a silenced node, and starts no remedy if its checks fail
    timeline:
      - {node: "gpu-[1-2]", results: {xids: fail}, job: 10m, alert: NodeUnhealthy}
      - {at: 1m, node: "gpu-[1-2]", silence: 5h}
      - {at: 30m, node: gpu-1, results: {xids: pass}}
      - {node: "gpu-[1-2]", operator: undrain}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, undrain]}}
      - {node: gpu-2, expect: {actions: [drain], reason: silenced}}

  - name: a rack is not drained while one of its nodes is silenced
    cluster: {nodes: 100, racks: {r1: "gpu-[1-4]"}}
    timeline:
      - {node: gpu-2, silence: 1h}
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 30m, rack: r1, expect: {reason: silenced, total: {drain: 0}}}
      - {at: 3h, rack: r1, expect: {state: closed}}

  - name: a silenced node is not borrowed for a test
    cluster: {nodes: 3}
    files:
      playbooks/general.yaml: "{remedies: [site-fix], verify: [nccl-pair]}"
    timeline:
      - {node: gpu-2, silence: 5h}
      - {node: gpu-1, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-2, expect: {actions: []}}
      - {node: gpu-1, expect: {state: closed}}
    limits: {min_available: 0}

  - name: a rack whose alert is silenced keeps its nodes, until the silence ends or an order comes
    cluster: {nodes: 20, racks: {r1: "gpu-[1-4]", r2: "gpu-[5-8]"}}
    limits: {out_of_service: {max: 8}, drain: {max: 8, per: 10m}}
    files:
      playbooks/nccl-low.yaml: "{remedies: [site-fix], verify: [xids]}"
    timeline:
      - {node: "gpu-[1-8]", results: {xids: fail}}
      - {node: gpu-1, alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {node: gpu-5, alert: {name: NCCLBandwidthLow, labels: {rack: r2}}}
      - {silence: {for: 5h, matchers: [alertname=NCCLBandwidthLow]}}
      - {at: 1m, node: "gpu-[1-8]", results: {xids: pass}}
      - {rack: r1, operator: retry}
      - {rack: r2, operator: retry}
      - {at: 1h, rack: r1, expect: {reason: silenced, total: {drain: 8, undrain: 0}}}
      - {rack: r1, operator: undrain}
      - {at: 2h, expect: {total: {undrain: 4}}}
      - {at: 6h, expect: {total: {undrain: 8}}}

  - name: a silence of a rack holds its nodes against faults that have no rack label
    cluster: {nodes: 40, racks: {r1: "gpu-[1-4]", r2: "gpu-[5-8]"}}
    timeline:
      - {silence: {for: 1h, matchers: [rack=r1]}}
      - {silence: {for: 1h, matchers: [rack=r2, alertname=PDUFault]}}
      - {node: "gpu-1,gpu-5,gpu-9", alert: NodeUnhealthy}
      - {at: 30m, node: gpu-1, expect: {actions: [], reason: silenced}}
      - {node: "gpu-5,gpu-9", expect: {state: closed}}

  - name: a node that does not respond is left alone under a silence of any of its alerts
    files:
      rules/05-silent.yaml: |
        rules: [{name: silent, when: event.name == "SlurmDrain", issue: adopted, playbook: general, seen_by: [health], adopt: true}]
    timeline:
      - {silence: {for: 1h, matchers: [alertname=NodeDown, "instance=gpu-1:9100", job=node]}}
      - {silence: {for: 1h, matchers: [alertname=NodeDown, node=gpu-3]}}
      - {node: "gpu-[1-2]", world: drained, reason: Not responding}
      - {node: gpu-3, world: drained, reason: Kill task failed}
      - {at: 30m, node: gpu-1, expect: {actions: [], reason: silenced}}
      - {node: "gpu-[2-3]", expect: {state: closed}}
