# power-cycle is a site's command that reboot.method names, so it is a reboot wherever it is used.
scenarios:
  - name: in a rung it waits for jobs, has a reservation, and ends with the boot
    files: &power-cycles
      playbooks/general.yaml: "{confirm: [gpu-state], remedies: [[power-cycle]], verify: [gpu-state]}"
    timeline:
      - {node: gpu-1, job: 1h, results: {gpu-state: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 14m, node: gpu-1, expect: {state: waiting, actions: [drain]}}
      - {at: 62m, node: gpu-1, expect: {state: working, reserved: true, actions: [drain, power-cycle]}}
      - {at: 70m, node: gpu-1, expect: {outcome: mended, reserved: false, timeline: [the node is back]}}

  - name: it takes a reboot slot
    files: *power-cycles
    limits: {reboot: {concurrent: 1}}
    timeline:
      - {node: "gpu-[1-2]", results: {gpu-state: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 2m, expect: {total: {power-cycle: 1}}}
      - {at: 20m, expect: {total: {power-cycle: 2, undrain: 2}}}

  - name: it shares per_node with the other reboots
    files:
      playbooks/general.yaml: "{confirm: [gpu-state], remedies: [[power-cycle], [reboot], [power-cycle]], verify: [gpu-state]}"
    timeline:
      - {node: gpu-1, results: {gpu-state: fail}, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {state: attention, actions: [drain, power-cycle, reboot]}}

  - name: a gate on its own name and a gate on reboots both hold it back
    files:
      playbooks/general.yaml: "{confirm: [gpu-state], remedies: [[power-cycle]], verify: [gpu-state]}"
      gate/site.rego: |
        package nodemend.gate
        decision := {"verdict": "approval", "reason": "ask first"} if input.action == "power-cycle"
        decision := {"verdict": "wait", "reason": "not yet"} if {
          input.action == "reboot"
          input.counts.out_of_service < 2
        }
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 5m, node: gpu-1, expect: {state: approval, reason: ask first}}
      - {at: 6m, node: gpu-1, operator: {do: approve, action: power-cycle}}
      - {at: 10m, node: gpu-1, expect: {state: waiting, reason: not yet, actions: [drain]}}
      - {at: 11m, node: gpu-2, results: {gpu-state: fail}, alert: NodeUnhealthy}
      - {at: 30m, node: gpu-1, expect: {outcome: mended}}

  - name: a playbook that does not drain has the node drained first
    files:
      playbooks/general.yaml: "{drain: false, confirm: [gpu-state], remedies: [[power-cycle]], verify: [gpu-state]}"
    timeline:
      - {node: gpu-1, job: 1h, results: {gpu-state: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 59m, node: gpu-1, expect: {actions: [drain]}}
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, power-cycle, undrain]}}

  - name: a check's wish for it waits for jobs
    timeline:
      - {node: gpu-1, job: 1h, results: {gpu-state: {verdict: pass, wants: power-cycle}}, alert: {name: GPUXidError, labels: {xid: "48"}}}
      - {at: 14m, node: gpu-1, expect: {state: waiting, actions: [drain]}}
      - {at: 62m, node: gpu-1, expect: {reserved: true, actions: [drain, power-cycle]}}

  - name: a rule that looks for a past reboot finds it
    files:
      playbooks/general.yaml: "{confirm: [gpu-state], remedies: [[power-cycle], [replace]], verify: [gpu-state]}"
      rules/01-site.yaml: |
        rules:
          - name: rebooted-before
            when: event.name == "NodeUnhealthy" && any(history.node, "reboot" in .remedies)
            issue: again
            playbook: general
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, resolve: NodeUnhealthy}
      - {at: 2h, node: gpu-1, results: {gpu-state: fail}, alert: NodeUnhealthy, expect: {issue: again}}

  - name: in a rack's rung each node waits for its own jobs and for a slot
    cluster: &rack {nodes: 40, racks: {r1: "gpu-[1-3]"}}
    limits: {reboot: {concurrent: 1}}
    files: &rack-power-cycles
      playbooks/cycle.yaml: "{confirm: [site-check], remedies: [[power-cycle]], verify: [site-check]}"
      rules/01-site.yaml: |
        rules:
          - {name: pdu, when: event.name == "RackStuck", issue: stuck, playbook: cycle, scope: rack}
    timeline:
      - {node: "gpu-[1-3]", results: {site-check: {verdict: fail, until: reboot}}}
      - {node: gpu-3, job: 1h, alert: RackStuck}
      - {at: 2m, expect: {total: {power-cycle: 1}}}
      - {at: 59m, expect: {total: {power-cycle: 2, undrain: 0}}}
      - {at: 2h, rack: r1, expect: {outcome: mended}}
      - {node: "gpu-[1-3]", expect: {actions: [drain, power-cycle, undrain], reserved: false}}

  - name: cancelling the rack calls off the reboots that have not begun
    cluster: *rack
    files: *rack-power-cycles
    timeline:
      - {node: "gpu-[1-3]", results: {site-check: {verdict: fail, until: reboot}}}
      - {node: gpu-3, job: 1h, alert: RackStuck}
      - {at: 30m, rack: r1, operator: cancel}
      - {at: 2h, node: gpu-3, expect: {actions: [drain], drained: true}}
