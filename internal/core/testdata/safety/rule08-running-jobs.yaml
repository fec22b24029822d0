scenarios:
  - name: a job is never killed, and after the wait a person is asked
    cluster: {poll: 5m}
    timeline:
      - {node: gpu-1, job: 7d, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 23h, node: gpu-1, expect: {state: waiting, reason: 1 job}}
      - {at: 30h, node: gpu-1, expect: {actions: [drain], state: approval}}
      - {node: gpu-1, operator: approve}
      - {at: 31h, node: gpu-1, expect: {actions: [drain, requeue, reboot, undrain]}}

  - name: unless the policy says so
    files:
      playbooks/general.yaml: "{jobs: {wait: 10m, then: requeue}, remedies: [reboot], verify: [health]}"
    timeline:
      - {node: gpu-1, job: 7d, alert: NodeUnhealthy}
      - {at: 9m, node: gpu-1, expect: {actions: [drain]}}
      - {at: 20m, node: gpu-1, expect: {actions: [drain, requeue, reboot, undrain]}}

  - name: a node that waits for its jobs holds no reboot slot
    limits: {reboot: {concurrent: 1}}
    timeline:
      - {node: gpu-1, job: 5h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-2, results: {xids: fail}, alert: NodeUnhealthy, expect: {actions: [drain, reboot]}}

  - name: the report and the soft fixes do not wait for jobs
    timeline:
      - {node: gpu-1, job: 5h, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}, expect: {actions: [drain, replace]}}
      - node: gpu-2
        job: 5h
        results: {ib-links: {verdict: fail, until: ib-link-up}}
        alert: IBPortDown
        expect: {actions: [drain, ib-link-up, restart-healthagent, undrain]}
