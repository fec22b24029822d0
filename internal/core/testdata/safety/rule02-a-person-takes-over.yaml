scenarios:
  - name: a resume ends the incident, and only a new alert drains again
    never: [reboot]
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, world: resumed}
      - {at: 11m, node: gpu-1, expect: {outcome: taken_over}}
      - {at: 12m, node: gpu-1, alert: {name: NodeUnhealthy, since: 0s}}
      - {at: 13m, restart: enforce}
      - {at: 2h, node: gpu-1, alert: {name: NodeUnhealthy, since: 0s}, expect: {actions: [drain], incidents: 1}}
      - {at: 3h, node: gpu-1, job: 1h, alert: NodeUnhealthy, expect: {actions: [drain, drain], incidents: 2}}

  - name: a rewritten reason ends it, and no reboot is left behind the job
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, world: drained, reason: I am on it}
      - {at: 2h, node: gpu-1, expect: {actions: [drain], outcome: taken_over, slurm_reason: I am on it}}

  - name: a resume during the reboot also removes our reservation
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, expect: {reserved: true}}
      - {node: gpu-1, world: resumed}
      - {at: 20m, node: gpu-1, expect: {actions: [drain, reboot], outcome: taken_over, reserved: false}}

  - name: a new alert between the resume and the next poll is not lost
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 61s, node: gpu-1, world: resumed}
      - {at: 62s, node: gpu-1, alert: NodeUnhealthy}
      - {at: 2m, node: gpu-1, expect: {actions: [drain, drain], incidents: 2}}

  - name: a resume stands though slurmctld restarts before the next poll
    timeline:
      - {node: gpu-1, job: 2h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1h1s, node: gpu-1, world: [resumed, slurmctld-crashes]}
      - {at: 3h, node: gpu-1, expect: {actions: [drain], outcome: taken_over}}

  - name: a second sender's later start is the same alert, if it lies before the resume
    timeline:
      - {node: gpu-1, job: 9h, results: {xids: fail}, alert: {name: NodeUnhealthy, since: 0s}}
      - {at: 10m, node: gpu-1, world: resumed}
      - {at: 10m1s, node: gpu-1, alert: {name: NodeUnhealthy, since: 7s}}
      - {at: 20m, restart: enforce}
      - {node: gpu-1, alert: {name: NodeUnhealthy, since: 8s}}
      - {node: gpu-1, alert: {name: NodeUnhealthy, labels: {replica: b}, since: 9s}}
      - {at: 30m, node: gpu-1, expect: {actions: [drain], incidents: 1, drained: false}}
      - {node: gpu-1, alert: {name: NodeUnhealthy, since: 11m}}
      - {at: 31m, node: gpu-1, expect: {actions: [drain, drain]}}
