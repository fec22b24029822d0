scenarios:
  - name: an alert that no rule matches is listed once for its name, across a restart, until all resolve
    timeline:
      - {node: "gpu-[1-3]", alert: GPUXidEror}
      - {expect: {incidents: 0, unhandled: ["no rule matches GPUXidEror"]}}
      - {at: 1m, restart: enforce}
      - {node: gpu-3, resolve: GPUXidEror}
      - {expect: {unhandled: ["(on gpu-[1-2])"]}}
      - {node: "gpu-[1-2]", resolve: GPUXidEror}
      - {expect: {unhandled: []}}

  - name: a new rule takes the alerts that had none
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: Odd}
      - {node: gpu-2, alert: Noise}
      - {node: gpu-3, alert: Other}
      - at: 1m
        reload:
          rules/10-site.yaml: |
            rules:
              - {name: odd, when: event.name == "Odd", issue: odd, playbook: general}
              - {name: noise, when: event.name == "Noise", ignore: true}
      - {at: 2m, node: gpu-1, expect: {issue: odd, drained: true}}
      - {expect: {incidents: 1, unhandled: [Other]}}

  - name: an alert that never resolves is listed for a day after it was last sent
    cluster: {poll: 10m}
    timeline:
      - {node: gpu-1, alert: Odd}
      - {at: 12h, node: gpu-1, alert: {name: Odd, since: 0s}}
      - {at: 35h, expect: {unhandled: [Odd]}}
      - {at: 37h, expect: {unhandled: []}}

  - name: what is ignored, nodemend's own, a person's drain or powered down pages nobody
    timeline:
      - {node: gpu-1, alert: {name: GPUXidError, labels: {xid: "31"}}}
      - {alert: {name: NodemendUnhandled, labels: {source: nodemend}}}
      - {node: gpu-2, world: drained, reason: new firmware}
      - {node: gpu-3, world: powered-down}
      - {at: 1m, node: gpu-3, alert: IBPortDown}
      - {at: 2m, expect: {incidents: 0, unhandled: []}}

  - name: an alert about an unknown node, rack or filesystem is listed until it resolves
    timeline:
      - {alert: {name: IBPortDown, labels: {node: gpu-99}}}
      - {alert: {name: RackFault, labels: {rack: r99}}}
      - {alert: FilesystemUnhealthy}
      - {at: 10m, expect: {unhandled: [gpu-99, r99, names no filesystem]}}
      - {resolve: {name: IBPortDown, labels: {node: gpu-99}}}
      - {resolve: {name: RackFault, labels: {rack: r99}}}
      - {resolve: FilesystemUnhealthy}
      - {expect: {unhandled: []}}

  - name: an alert is no longer listed once its node has joined
    timeline:
      - {node: gpu-1, world: removed}
      - {at: 1m, alert: {name: IBPortDown, labels: {node: gpu-1}}}
      - {at: 2m, expect: {unhandled: [names no single node]}}
      - {node: gpu-1, world: added}
      - {at: 3m, alert: {name: IBPortDown, labels: {node: gpu-1}, since: 1m}}
      - {expect: {incidents: 1, unhandled: []}}

  - name: an alert that a rule fails on is listed, and a person's drain is not
    files:
      rules/10-site.yaml: |
        rules:
          - {name: count, when: int(event.labels.count) > 5, issue: many, playbook: general}
          - {name: rest, when: event.name == "Errors", ignore: true}
    timeline:
      - {node: gpu-1, alert: {name: Errors, labels: {count: many}}}
      - {node: gpu-2, world: drained, reason: new firmware}
      - {at: 1m, expect: {unhandled: [rule count failed]}}

  - name: a fault that the mode only observes is listed until it resolves
    mode: observe
    timeline:
      - {node: "gpu-[1-2]", results: {ib-links: fail}, alert: IBPortDown}
      - {at: 1m, restart: observe}
      - {expect: {unhandled: [gpu-1 has IBPortDown, gpu-2 has IBPortDown]}}
      - {node: gpu-1, resolve: IBPortDown}
      - {expect: {unhandled: [gpu-2 has IBPortDown]}}
      - {at: 2m, restart: enforce}
      - {at: 3m, expect: {unhandled: []}}

  - name: an observed fault stays listed while its alert fires, though its checks pass
    mode: observe
    timeline:
      - {node: gpu-1, alert: IBPortDown}
      - {at: 10m, expect: {unhandled: [gpu-1 has IBPortDown]}}
      - {node: gpu-1, resolve: IBPortDown}
      - {expect: {unhandled: []}}

  - name: so it does where another source has raised the fault first
    mode: observe
    enable: [adopt-nhc, adopt-kill-task-failed]
    timeline:
      - {node: gpu-1, results: {health: {takes: 5m}}, world: drained, reason: "NHC: /data is not mounted"}
      - {at: 1m, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 2m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 30m, expect: {unhandled: [gpu-1 has]}}
      - {node: gpu-1, resolve: NodeUnhealthy}
      - {expect: {unhandled: []}}

  - name: a fault that a gate only observes is listed, and one that is mended is not
    files:
      gate/trial.rego: |
        package nodemend.gate
        decision := {"verdict": "observe", "reason": "on trial"} if input.incident.playbook == "ib-port-down"
    timeline:
      - {node: "gpu-[1-2]", results: {ib-links: fail}, alert: IBPortDown}
      - {node: "gpu-[2-3]", results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1m, node: "gpu-[2-3]", expect: {drained: true}}
      - {expect: {unhandled: [gpu-1 has IBPortDown, gpu-2 has IBPortDown]}}

  - name: a silence or a cancel stops the page of an observed fault, and of no other
    mode: observe
    timeline:
      - {node: "gpu-[1-2]", results: {ib-links: fail, xids: fail}, alert: IBPortDown}
      - {node: gpu-1, alert: NodeUnhealthy}
      - {at: 1m, silence: {for: 1h, matchers: [alertname=IBPortDown, node=gpu-1]}}
      - {node: gpu-2, operator: cancel}
      - {at: 2m, expect: {unhandled: [gpu-1 has NodeUnhealthy]}}
      - {at: 2h, expect: {unhandled: [gpu-1 has IBPortDown, gpu-1 has NodeUnhealthy]}}
