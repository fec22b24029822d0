scenarios:
  - name: a label never widens a command
    never: [drain]
    timeline:
      - alert: {name: NodeUnhealthy, labels: {node: ALL}}
      - alert: {name: NodeUnhealthy, labels: {node: "gpu-[1-9]"}}
      - alert: {name: NodeUnhealthy, labels: {node: "gpu-1,gpu-2"}}
      - alert: {name: NodeUnhealthy, labels: {node: "gpu-1.x,gpu-2"}}
      - alert: {name: NodeUnhealthy, labels: {node: "gpu-1 gpu-2"}}
      - alert: {name: NodeUnhealthy, labels: {node: "-x"}}
      - alert: {name: NodeUnhealthy, labels: {node: "gpu-1\ngpu-2"}}
      - alert: {name: NodeUnhealthy, labels: {node: "gpu-1'; reboot"}}
      - alert: {name: NodeUnhealthy, labels: {node: gpu-01}}
      - {at: 1m, expect: {incidents: 0, notice: 'names no single node of Slurm''s (node="ALL")'}}

  - name: letter case, domain and port do not matter
    timeline:
      - alert: {name: NodeUnhealthy, labels: {node: nosuch, instance: "GPU-2.example.org:9400"}}
      - {node: gpu-2, expect: {actions: [drain, undrain]}}

  - name: a label cannot garble a reason
    files:
      rules/10-site.yaml: |
        rules: [{name: any, when: 'event.name == "Odd"', issue: "Odd_{{ event.labels.what }}", playbook: general}]
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: {name: Odd, labels: {what: "a\"b\nState=DOWN"}}}
      - {node: gpu-1, expect: {slurm_reason: "Odd_a_b_State_DOWN_20260105 [nodemend]"}}
