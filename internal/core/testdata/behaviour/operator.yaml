scenarios:
  - name: a pause stops every new action, survives a restart, and lets checks go on
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1m, operator: pause, reason: fabric work}
      - {at: 2m, node: gpu-2, alert: NodeUnhealthy}
      - {at: 10m, restart: enforce}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot], state: waiting, reason: fabric work, timeline: [every check passes]}}
      - {node: gpu-2, expect: {actions: [], state: waiting}}
      - {operator: unpause, expect: {total: {undrain: 2}}}

  - name: a pause stops a load test
    files:
      playbooks/general.yaml: "{remedies: [site-fix], verify: [burn-in]}"
    timeline:
      - {node: gpu-1, job: 10m, alert: NodeUnhealthy}
      - {at: 1m, operator: pause}
      - {at: 1h, node: gpu-1, expect: {state: waiting, reason: paused}}
      - {node: gpu-1, operator: unpause, expect: {timeline: [ended the pause, burn-in pass], outcome: mended}}

  - name: the gate asks for an approval, which covers one action
    files:
      gate/site.rego: |
        package nodemend.gate
        decision := {"verdict": "approval", "reason": "ask first"} if input.action in {"reboot", "replace"}
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: NodeUnhealthy, expect: {state: approval}}
      - {at: 1m, restart: enforce}
      - {node: gpu-1, operator: approve}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot], state: approval, reason: replace needs an approval}}

  - name: cancel leaves the node drained, and takes our reservation away
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, operator: cancel}
      - {at: 1h, node: gpu-1, alert: {name: NodeUnhealthy, since: 0s}}
      - {node: gpu-1, expect: {actions: [drain, reboot], outcome: cancelled, drained: true, reserved: false, incidents: 1}}
      - {node: gpu-1, operator: {do: cancel, refused: true}}

  - name: with no cloud a person gets the node, and retry returns it once it is repaired
    cluster: {cloud: false}
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: FabricManagerError, expect: {state: attention, drained: true}}
      - {at: 1h, node: gpu-1, operator: retry, expect: {state: attention, drained: true}}
      - {at: 2h, node: gpu-1, results: {xids: pass}, operator: retry, expect: {actions: [drain, undrain]}}
