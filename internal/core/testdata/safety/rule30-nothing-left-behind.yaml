scenarios:
  # The pause fixes the moment of the return.
  - name: a drain and a reservation that a crash of slurmctld brings back are removed again
    timeline:
      - &fault {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - &pause {at: 1m, operator: pause}
      - &return {at: 10m, operator: unpause}
      - &crash {at: 10m2s, node: gpu-1, expect: {outcome: mended, drained: false, reserved: false}}
      - &back {node: gpu-1, world: slurmctld-crashes, expect: {drained: true, reserved: true}}
      - &gone {at: 11m, node: gpu-1, expect: {drained: false, reserved: false, incidents: 1}}

  - name: they are removed after a restart of nodemend too
    timeline:
      - *fault
      - *pause
      - *return
      - *crash
      - *back
      - {world: slurm-away}
      - {restart: enforce}
      - {at: 3h, world: slurm-back}
      - {at: 3h1m, node: gpu-1, expect: {drained: false, reserved: false, incidents: 1}}

  - name: they are removed again after a second crash
    timeline:
      - *fault
      - *pause
      - *return
      - *crash
      - *back
      - {restart: enforce}
      - {at: 10m4s, node: gpu-1, expect: {drained: false, reserved: false}}
      - *back
      - *gone

  - name: the reservation of a node that Slurm no longer has is removed
    timeline:
      - *fault
      - *pause
      - *return
      - *crash
      - *back
      - {node: gpu-1, world: removed}
      - {at: 11m, node: gpu-1, expect: {reserved: false}}

  - name: in observe mode they are only shown
    timeline:
      - *fault
      - *pause
      - *return
      - *crash
      - *back
      - {restart: observe}
      - {at: 11m, node: gpu-1, expect: {drained: true, reserved: true, notice: "the drain of gpu-1"}}
      - {node: gpu-1, world: resumed}
      - {at: 12m, node: gpu-1, expect: {reserved: true, notice: "scontrol delete ReservationName=nodemend-gpu-1"}}

  - name: in a pause they are shown, and removed after it
    timeline:
      - *fault
      - *pause
      - *return
      - *crash
      - *back
      - {operator: pause}
      - {at: 11m, node: gpu-1, expect: {drained: true, reserved: true, notice: paused}}
      - {operator: unpause}
      - {at: 12m, node: gpu-1, expect: {drained: false, reserved: false}}

  - name: a new fault takes over the drain that came back, and no job starts between
    never: [job]
    timeline:
      - *fault
      - *pause
      - *return
      - *crash
      - *back
      - {node: gpu-1, world: job-queued, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 2h, node: gpu-1, expect: {drained: true, state: replacing, reserved: true}}

  - name: an exemption from power saving that comes back is removed again
    cluster: {power_saving: new}
    timeline:
      - {node: gpu-1, results: {xids: {takes: 1m}}, alert: NodeUnhealthy}
      - {at: 30s, operator: pause}
      - *return
      - {at: 11m2s, node: gpu-1, expect: {state: closed, reserved: false, timeline: [let-sleep pass]}}
      - *back
      - {restart: enforce}
      - {at: 12m, node: gpu-1, expect: {drained: false, reserved: false}}

  - name: a drain that somebody makes under our tag after the return stays
    timeline:
      - *fault
      - *pause
      - *return
      - {at: 20m, node: gpu-1, world: drained, reason: "XID79_20260105 [nodemend]"}
      - {world: slurmctld-crashes}
      - {at: 1h, node: gpu-1, expect: {drained: true, notice: "orphans: gpu-1"}}

  - name: the drain of a cancelled incident stays
    timeline:
      - {node: gpu-1, job: 1h, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 1m, node: gpu-1, operator: cancel}
      - {at: 1m1s, world: slurmctld-crashes}
      - {at: 1h, node: gpu-1, expect: {drained: true, notice: "orphans: gpu-1"}}

  - name: a reservation that a crash loses during the reboot is made again
    timeline:
      - *fault
      - {at: 2s, node: gpu-1, expect: {reserved: true}}
      - {node: gpu-1, world: slurmctld-crashes, expect: {reserved: false}}
      - {at: 1m, node: gpu-1, expect: {drained: true, reserved: true}}
