scenarios:
  - name: it keeps its reason, and the fault is shown
    timeline:
      - {node: gpu-1, world: drained, reason: fan swap, results: {xids: fail}}
      - {at: 1m, node: gpu-1, alert: NodeUnhealthy}
      - {at: 2h, node: gpu-1, expect: {actions: [], state: attention, reason: fan swap, slurm_reason: fan swap}}
      - {node: gpu-1, world: resumed}
      - {at: 2h1m, node: gpu-1, expect: {actions: [drain, reboot], slurm_reason: "[nodemend]"}}

  - name: one made since the last poll is seen by the look before the drain
    timeline:
      - {at: 1s, node: gpu-1, world: drained, reason: mine, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, expect: {actions: [], state: attention, slurm_reason: mine}}

  - name: a node that a person set down is theirs too
    timeline:
      - {node: gpu-1, world: set-down, reason: CPU dead, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: attention}}

  - name: our tag with no open incident is not ours
    timeline:
      - {node: gpu-1, world: drained, reason: "health_check_failed_20260105 [nodemend]", alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: attention}}

  - name: it takes no room in the limits
    limits: {out_of_service: {max: 1}, drain: {max: 1}}
    timeline:
      - {at: 1s, node: gpu-1, world: drained, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-2, alert: NodeUnhealthy, expect: {actions: [drain, undrain]}}

  - name: the shipped rules adopt nothing of healthagent's until they are turned on
    timeline:
      - {node: gpu-1, world: drained, reason: "Healthcheck failures: gpu", results: {xids: {verdict: fail, until: reboot}}}
      - {at: 1h, node: gpu-1, expect: {actions: [], state: none}}
      - reload: &adopt
          rules/60-adopt.yaml: |
            rules:
              - {name: adopt, when: 'event.name == "SlurmDrain" && event.labels.reason startsWith "Healthcheck"',
                 issue: health_check_failed, playbook: general, adopt: true}
      - {at: 2h, node: gpu-1, expect: {actions: [adopt, reboot, undrain], timeline: ['with the reason "Healthcheck failures: gpu"']}}

  - name: an adopted node gets the playbook of the fault that an alert has named
    files: *adopt
    timeline:
      - {node: gpu-1, world: drained, reason: Healthcheck failures, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {at: 1m, node: gpu-1, expect: {actions: [adopt, ib-link-up, restart-healthagent, undrain], issue: health_check_failed}}

  - name: a rule adopts only the drain that it matched
    files: *adopt
    limits: {out_of_service: {max: 0}}
    timeline:
      - {node: gpu-1, world: drained, reason: Healthcheck failures}
      - {at: 1m, node: gpu-1, expect: {state: waiting}}
      - {at: 61s, node: gpu-1, world: drained, reason: I am on it, operator: {do: approve, action: drain}}
      - {at: 5m, node: gpu-1, expect: {actions: [], outcome: resolved, slurm_reason: I am on it}}

  - name: adoption is free of the drain rate and of min_available, and a cancel sticks
    files: *adopt
    limits: {drain: {max: 0}, min_available: 100%, out_of_service: {max: 1}}
    timeline:
      - {node: "gpu-[1-2]", job: 5h, results: {xids: fail}, world: drained, reason: Healthcheck failures}
      - {at: 1m, node: gpu-2, operator: cancel, expect: {total: {adopt: 1}}}
      - {at: 2m, restart: enforce}
      - {at: 1h, node: gpu-2, expect: {actions: [], outcome: cancelled}}

  - name: an operator hands a node over
    timeline:
      - {node: gpu-1, world: drained, reason: mine, results: {xids: {verdict: fail, until: reboot}}}
      - {at: 1m, node: gpu-1, alert: NodeUnhealthy}
      - {node: gpu-1, operator: retry}
      - {at: 10m, node: gpu-1, expect: {actions: [adopt, reboot, undrain]}}
