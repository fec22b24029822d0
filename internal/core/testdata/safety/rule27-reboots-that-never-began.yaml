# A reboot that never began says nothing of the hardware. The second drain in these puts back the one
# that Slurm drops at ResumeTimeout.
scenarios:
  - name: a node that ignores every method goes to a person, and is not reported
    never: [replace, undrain]
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}, world: [ignores-reboots], alert: NodeUnhealthy}
      - at: 1h
        node: gpu-1
        expect: {state: attention, reason: never went down, drained: true, timeline: [through slurm, through node]}

  - name: with no transport, the only method is asked twice
    cluster: {transport: false}
    files:
      playbooks/general.yaml: "{confirm: [site-check], remedies: [[reboot], [replace]], verify: [site-check]}"
    never: [replace, undrain]
    timeline:
      - {node: gpu-1, results: {site-check: fail}, world: [ignores-reboots], alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {state: attention, reason: asked for 2 times}}

  - name: with no transport, a node that stays away has failed, also after a long ResumeTimeout
    cluster: {transport: false, resume_timeout: 30m}
    files:
      playbooks/general.yaml: "{confirm: [site-check], remedies: [[reboot], [site-fix]], verify: [site-check]}"
    timeline:
      - {node: gpu-1, results: {site-check: fail}, world: [will-not-boot], alert: NodeUnhealthy}
      - {at: 25m, node: gpu-1, expect: {reason: overdue, actions: [drain, reboot]}}
      - {at: 40m, node: gpu-1, expect: {timeline: [did not come back]}}

  - name: the second request mends the node
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}, world: [ignores-reboots], alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, world: [takes-reboots]}
      - {at: 1h, node: gpu-1, expect: {outcome: mended, actions: [drain, drain, reboot, undrain]}}

  - name: a crash at the second request repeats no reboot
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}, world: [ignores-reboots], alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, world: [takes-reboots], crash: {after: reboot}}
      - {at: 1h, node: gpu-1, expect: {outcome: mended, actions: [drain, drain, reboot, undrain]}}

  - name: requests that came to nothing use up none of the node's reboots
    limits: {reboot: {per_node: 1}}
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}, world: [ignores-reboots], alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, world: [takes-reboots], operator: retry}
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, drain, reboot, undrain]}}

  - name: a reboot that never began is no remedy for an alert that no check can see
    files:
      playbooks/blind.yaml: "{remedies: [[reboot]], verify: [gpu-state]}"
      rules/01-site.yaml: |
        rules:
          - {name: raid, when: event.name == "RAIDStuck", issue: raid, playbook: blind}
    never: [undrain]
    timeline:
      - {node: gpu-1, world: [ignores-reboots], alert: RAIDStuck}
      - {at: 1h, node: gpu-1, operator: retry}
      - {at: 2h, node: gpu-1, expect: {state: attention, drained: true}}
