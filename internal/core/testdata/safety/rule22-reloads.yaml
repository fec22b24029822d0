scenarios:
  - name: an open incident keeps its playbook
    timeline:
      - {node: gpu-1, job: 10m, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1m, reload: {playbooks/general.yaml: "{remedies: [site-fix], verify: [site-check]}"}}
      - {at: 2m, restart: enforce}
      - {node: gpu-2, alert: NodeUnhealthy, expect: {actions: [drain, site-fix, undrain]}}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot, undrain]}}

  - name: the gate is always the current one, and a denial does not climb
    timeline:
      - {node: gpu-1, job: 10m, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - at: 1m
        reload:
          gate/freeze.rego: |
            package nodemend.gate
            decision := {"verdict": "deny", "reason": "change freeze"} if input.action == "reboot"
      - {at: 1h, node: gpu-1, expect: {actions: [drain], state: attention, reason: change freeze}}
      - {node: gpu-1, reload: {gate/freeze.rego: package nodemend.gate}, expect: {actions: [drain, reboot]}}
