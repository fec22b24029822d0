scenarios:
  - name: the queue waits for the job, the reboot and the checks
    timeline:
      - {node: gpu-1, job: 1h, world: job-queued, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot, undrain, job], reserved: false}}

  - name: a drain lost to ResumeTimeout is put back, whatever the limits and a pause
    cluster: {boot: 12m, return_to_service: 2}
    limits: {drain: {max: 1, per: 24h}}
    timeline:
      - {node: gpu-1, job: 1m, world: job-queued, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 5m, operator: pause}
      - {at: 12m, node: gpu-1, expect: {actions: [drain, reboot, drain], drained: true}}
      - {at: 20m, operator: unpause}
      - {at: 21m, node: gpu-1, expect: {actions: [drain, reboot, drain, undrain, job], outcome: mended}}

  - name: the reservation holds when the timeout and the boot fall between two polls
    cluster: {boot: 10m5s, poll: 7m, return_to_service: 2}
    timeline:
      - {node: gpu-1, job: 1m, world: job-queued, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot, drain, undrain, job], outcome: mended}}

  - name: a drain lost to a crash of slurmctld is put back
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1s, world: slurmctld-crashes}
      - {at: 20s, node: gpu-1, expect: {actions: [drain, drain], state: waiting}}

  - name: a resume after such a restart is a person's
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, world: slurmctld-crashes}
      - {at: 2m, node: gpu-1, world: resumed}
      - {at: 3m, node: gpu-1, expect: {actions: [drain], outcome: taken_over}}

  - name: a tag lost to the cloud's tooling is put back
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1h, node: gpu-1, world: set-down, reason: cyclecloud_no_node}
      - {at: 1h1m, node: gpu-1, expect: {state: replacing, drained: true, slurm_reason: "XID79_20260105 [nodemend]"}}

  - name: a drain lost to power saving is put back, and a person is told
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, world: powered-down}
      - {at: 11m, node: gpu-1, expect: {actions: [drain, drain], state: attention, reason: powered down}}
