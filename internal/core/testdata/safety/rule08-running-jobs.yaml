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

  - name: none is waited for or requeued for a reboot that the gate skips
    limits: {reboot: {per_node: 0}}
    files:
      playbooks/general.yaml: "{jobs: {wait: 1m, then: requeue}, confirm: [xids], remedies: [reboot, replace], verify: [xids]}"
    timeline:
      - {node: gpu-1, job: 7d, results: {xids: fail}, alert: NodeUnhealthy, expect: {actions: [drain, replace]}}
      - {at: 1h, expect: {total: {requeue: 0}}}

  - name: a job on a dead GPU gets a note, and after 15 minutes a person is asked
    timeline:
      - {node: gpu-1, job: 7d, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 14m, node: gpu-1, expect: {state: replacing, timeline: [note-jobs pass]}}
      - {at: 1h, node: gpu-1, expect: {state: approval, actions: [drain, replace]}}
      - {node: gpu-1, operator: approve}
      - {at: 61m, node: gpu-1, expect: {state: replacing, actions: [drain, replace, requeue]}}

  - name: a job on a dead GPU is asked about while the report waits
    cluster: {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: "gpu-[1,20,38]", job: 100h, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1h, node: gpu-38, expect: {reason: "jobs are still"}}
      - {node: gpu-38, operator: {do: approve, action: requeue}}
