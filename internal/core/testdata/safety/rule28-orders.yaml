scenarios:
  - name: a second replace during the new hardware's load test files a second report
    timeline:
      - {node: gpu-1, operator: replace, results: {gemm: {takes: 10m}}}
      - {at: 10m, node: gpu-1, world: moved}
      - {at: 20m, node: gpu-1, operator: replace}
      - {at: 21m, restart: enforce}
      - {at: 6h, node: gpu-1, expect: {drained: true, state: replacing, total: {replace: 2}}}

  - name: a second reboot during the first one's load test is carried out
    files: {playbooks/general.yaml: "remedies: [[reboot]]\nverify: [gemm]"}
    timeline:
      - {node: gpu-1, operator: reboot, results: {gemm: {takes: 10m}}}
      - {at: 15m, node: gpu-1, operator: reboot}
      - {at: 2h, node: gpu-1, expect: {drained: false, total: {reboot: 2}}}

  - name: a second drain during the load test of an undrain keeps the node
    files: {playbooks/general.yaml: "remedies: [[reboot]]\nverify: [gemm]"}
    timeline:
      - {node: gpu-1, operator: drain, results: {gemm: {takes: 10m}}}
      - {at: 1m, node: gpu-1, operator: undrain}
      - {at: 15m, node: gpu-1, operator: drain}
      - {at: 2h, node: gpu-1, expect: {drained: true, state: waiting}}

  - name: orders that follow a cancel in mid-reboot are carried out after it
    limits: {reboot: {concurrent: 4}, planned: 4}
    timeline:
      - {node: "gpu-[1-4]", operator: reboot}
      - {at: 1m, node: "gpu-[1-4]", operator: cancel}
      - {at: 90s, node: gpu-1, operator: replace}
      - {node: gpu-2, operator: undrain}
      - {node: gpu-3, operator: drain}
      - {node: gpu-4, operator: {do: replace, done: true}}
      - {at: 100s, restart: enforce}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot, replace]}}
      - {node: "gpu-[2,4]", expect: {drained: false}}
      - {node: gpu-3, expect: {state: waiting, reason: drained it}}

  - name: a second cancel takes back the order that followed the first
    timeline:
      - {node: gpu-1, operator: reboot}
      - {at: 1m, node: gpu-1, operator: cancel}
      - {node: gpu-1, operator: {do: replace, by: ann}}
      - {node: gpu-1, operator: {do: cancel, by: bob}}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot], timeline: ["ann's replace was not carried out: bob cancelled it"]}}

  - name: a reboot that a replace has overtaken is still carried out
    timeline:
      - {node: gpu-1, job: 1h, operator: reboot}
      - {at: 1m, node: gpu-1, operator: replace}
      - {at: 2h, node: gpu-1, world: moved}
      - {at: 4h, node: gpu-1, expect: {drained: false, total: {reboot: 1}}}

  - name: passing checks do not end an order that has not been carried out
    cluster: {cloud: false}
    timeline:
      - {node: gpu-1, operator: replace, expect: {state: attention}}
      - {at: 1m, node: gpu-1, operator: retry}
      - {at: 1h, node: gpu-1, expect: {state: attention, drained: true}}

  - name: an order is refused behind a higher one that has stopped
    cluster: {cloud: false}
    timeline:
      - {node: gpu-1, operator: replace, expect: {state: attention}}
      - {node: gpu-1, operator: {do: reboot, refused: true, says: "an order to replace it comes first, and has stopped"}}

  - name: a drain whose reason is another order's name is not mistaken for that order
    timeline:
      - {node: gpu-1, operator: drain, reason: reboot}
      - {at: 1m, node: gpu-1, operator: reboot}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot], state: waiting}}

  - name: orders go ahead of a step that has stopped half way
    cluster: {poll: 10m}
    limits: {reboot: {concurrent: 2}}
    timeline:
      - {node: "gpu-[1-2]", results: {xids: {verdict: fail, until: reboot}, reboot: {takes: 2m}}, alert: NodeUnhealthy}
      - {at: 5m1s, node: "gpu-[1-2]", world: slurmd-stops}
      - {at: 1h, node: "gpu-[1-2]", expect: {state: attention, reason: its slurmd does not}}
      - {node: "gpu-[1-2]", world: slurmd-starts}
      - {at: 61m, node: gpu-1, operator: {do: undrain, force: true}}
      - {node: gpu-2, operator: replace}
      - {at: 2h, node: gpu-1, expect: {drained: false}}
      - {node: gpu-2, expect: {state: replacing}}

  - name: an undrain says which order it ends
    timeline:
      - {node: "gpu-[1-2]", job: 1h, operator: {do: reboot, by: ann}}
      - {at: 1m, node: gpu-1, operator: {do: undrain, by: bob}}
      - {node: gpu-2, operator: {do: undrain, by: bob, force: true}}
      - at: 2h
        node: "gpu-[1-2]"
        expect: {actions: [drain, undrain], timeline: ["operator dropped: ann's reboot was not carried out: bob asked for undrain"]}

  - name: an order says which undrain it ends
    timeline:
      - {node: gpu-1, operator: reboot}
      - {at: 1m, node: gpu-1, operator: {do: undrain, by: ann}}
      - {node: gpu-1, operator: {do: drain, by: bob}}
      - {at: 1h, node: gpu-1, expect: {drained: true, timeline: ["ann's undrain was not carried out: bob asked for drain"]}}

  - name: a reboot that follows the undrain of somebody else's node returns it
    timeline:
      - {node: gpu-1, world: drained, operator: pause}
      - {at: 1m, node: gpu-1, operator: undrain}
      - {node: gpu-1, operator: reboot}
      - {operator: unpause}
      - {at: 1h, node: gpu-1, expect: {drained: false, total: {reboot: 1}}}

  - name: a forced undrain that a new alert overtakes says so
    timeline:
      - {node: gpu-1, operator: reboot}
      - {at: 1m, node: gpu-1, operator: {do: undrain, force: true, by: ann}}
      - {at: 170s, node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1h, node: gpu-1, expect: {drained: true, timeline: ["ann's undrain was not carried out"]}}

  - name: an undrain does not take back the checks of a repair that was said to be done
    timeline:
      - {node: gpu-1, operator: reboot, results: {gemm: fail}}
      - {at: 1m, node: gpu-1, operator: {do: replace, done: true}}
      - {node: gpu-1, operator: undrain}
      - {at: 1h, node: gpu-1, expect: {drained: true, reason: gemm}}

  - name: an incident that ends says which orders it leaves undone
    timeline:
      - {node: "gpu-[1-4]", job: 5h, operator: {do: reboot, by: ann}}
      - {at: 5m, node: gpu-1, world: resumed}
      - {node: gpu-4, world: removed}
      - {at: 10m, node: gpu-1, expect: {outcome: taken_over, timeline: ["ann's reboot was not carried out: somebody resumed the node"]}}
      - {node: gpu-2, operator: {do: cancel, by: bob}, expect: {timeline: ["ann's reboot was not carried out: bob cancelled it"]}}

  - name: a waiting order for a node that powers down is said to be undone
    limits: {planned: 0}
    timeline:
      - {node: gpu-1, operator: {do: drain, by: ann}}
      - {node: gpu-1, operator: {do: undrain, refused: true, says: nodemend cancel gpu-1}}
      - {node: gpu-1, world: powered-down}
      - {at: 1m, node: gpu-1, expect: {outcome: gone, timeline: ["ann's drain was not carried out: the node is powered down"]}}

  - name: a replace is not carried out on another machine, and a person is asked
    limits: {replace: {max: 0}}
    never: [replace]
    timeline:
      - {node: gpu-1, operator: reboot, job: 1h}
      - {node: gpu-1, operator: drain}
      - {at: 2h, node: gpu-1, operator: undrain, results: {xids: fail}}
      - {at: 3h, node: gpu-1, operator: {do: replace, by: ann}, results: {xids: pass}}
      - {node: gpu-1, world: swapped}
      - {at: 4h, node: gpu-1, operator: {do: approve, action: replace}}
      - {at: 5h, node: gpu-1, expect: {state: attention, drained: true, timeline: ["ann's replace was not carried out: another machine"]}}

  - name: an order that the gate would only observe asks a person
    files:
      gate/trial.rego: |
        package nodemend.gate
        decision := {"verdict": "observe", "reason": "on trial"}
    timeline:
      - {node: gpu-1, operator: reboot, expect: {state: attention, reason: on trial}}

  - name: a rack's order says which nodes it had to leave out by the time it was approved
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]"}}
    timeline:
      - {rack: r1, operator: {do: drain, by: ann}}
      - {node: gpu-3, world: drained}
      - {at: 1m, rack: r1, operator: approve, expect: {timeline: ["ann's drain was not carried out: gpu-3 is left out"]}}

  - name: a rack's undrain says why it leaves a borrowed node that was drained by hand
    cluster: {nodes: 8, racks: {r1: "gpu-[1-4]"}}
    timeline:
      - {node: gpu-1, results: {nccl-pair: {takes: 10m}}, alert: NCCLBadNode}
      - {at: 15m, node: gpu-2, operator: drain}
      - {rack: r1, operator: {do: undrain, refused: true, says: "gpu-2: the incident"}, node: gpu-2, expect: {drained: true}}

  - name: a rack's approval covers one report of each node
    cluster: {nodes: 8, racks: {r1: "gpu-[1-2]"}}
    limits: {replace: {max: 0}}
    timeline:
      - {rack: r1, operator: replace}
      - {rack: r1, operator: approve, expect: {total: {replace: 2}}}
      - {at: 1h, node: gpu-1, world: report-throttled}
      - {at: 5h, node: gpu-1, expect: {reason: replace allows 0, total: {replace: 2}}}

  - name: an approval to requeue is not spent by another action
    files: {playbooks/replace.yaml: "confirm: [xids]\njobs: {wait: 0s, then: approval, always: true}\nremedies: [[replace]]\nverify: [xids]"}
    timeline:
      - {node: gpu-1, job: 20h, results: {xids: {verdict: fail, takes: 5m}, replace: {takes: 5m}}, alert: FabricManagerError}
      - {at: 6m, node: gpu-1, operator: {do: approve, action: requeue}}
      - {at: 1h, node: gpu-1, expect: {total: {requeue: 1}}}

  - name: an approval that the gate will not honour is refused
    files:
      gate/jobs.rego: |
        package nodemend.gate
        decision := {"verdict": "deny", "reason": "never requeue"} if input.action == "requeue"
    timeline:
      - {node: gpu-1, job: 20h, results: {xids: fail}, alert: FabricManagerError}
      - {at: 1h, node: gpu-1, operator: {do: approve, action: requeue, refused: true, says: never requeue}, expect: {total: {requeue: 0}}}

  - name: an approval lapses with the fault that it was given for, and says so
    limits: {reboot: {concurrent: 0}}
    timeline:
      - {node: gpu-1, results: {health: fail}, alert: NodeUnhealthy}
      - {at: 3h, node: gpu-1, results: {health: pass}, operator: {do: approve, action: reboot}}
      - {at: 4h, node: gpu-1, expect: {drained: false, total: {reboot: 0}, timeline: ["the approval of reboot was not used"]}}
