scenarios:
  - name: short jobs run up to the window, a long one waits, and the node is checked before it returns
    cluster: {nodes: 1}
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 3h, for: 1h, dry_run: true, says: "would reserve it for maintenance in 3h"}, expect: {reserved: false}}
      - {node: gpu-1, operator: {do: drain, start_at: 3h, for: 1h, by: ana}, reason: firmware, expect: {reserved: true, incidents: 0, notice: "(ana: firmware); it is reserved"}}
      - submit: [{id: "1", nodes: gpu-1, for: 4h, queued: true}, {id: "2", nodes: gpu-1, for: 2h, queued: true}]
        expect: {jobs: {"1": {state: PENDING}, "2": {state: RUNNING}}}
      - {at: 2h59m, node: gpu-1, expect: {drained: false}}
      - {at: 3h, node: gpu-1, expect: {drained: true, state: waiting, reason: held for maintenance, slurm_reason: maintenance_window}}
      - {at: 3h59m, node: gpu-1, expect: {drained: true, jobs: {"1": {state: PENDING}}}}
      - at: 4h5m
        node: gpu-1
        expect: {state: closed, reserved: false, timeline: [the maintenance is over, check ib-links pass], jobs: {"1": {state: RUNNING}}}

  - name: a node that fails after its maintenance stays out, and a person is told
    never: [undrain, reboot, replace]
    timeline:
      - {node: "gpu-[1-2]", operator: {do: drain, start_at: 1h, for: 1h}}
      - {at: 90m, node: "gpu-[1-2]", results: {ib-links: fail}}
      - {at: 3h, node: "gpu-[1-2]", expect: {drained: true, state: attention, reason: ib-links, reserved: false}}

  - name: a job that is still running is not ended, and a person hears of it
    timeline:
      - {submit: [{id: "1", nodes: gpu-1, for: 20h}]}
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 2h}}
      - {at: 1h, node: gpu-1, expect: {state: approval, reason: "the node still has"}}
      - {at: 2h, expect: {jobs: {"1": {state: RUNNING, restarts: 0}}}}
      - {node: gpu-1, operator: {do: approve, action: requeue}}
      - {at: 2h10m, node: gpu-1, expect: {state: waiting, reason: held for maintenance, jobs: {"1": {restarts: 1}}}}
      - {at: 4h, node: gpu-1, expect: {state: closed}}

  - name: a job that outlasts the whole window is left alone
    never: [requeue]
    timeline:
      - {submit: [{id: "1", nodes: gpu-1, for: 20h}]}
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 1h}}
      - {at: 21h, node: gpu-1, expect: {state: closed, drained: false, jobs: {"1": {state: COMPLETED, restarts: 0}}}}

  - name: a fault before the window is mended at once, and the window stands
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 5h, for: 1h}}
      - {at: 1h, node: gpu-1, results: {health: {verdict: fail, until: reboot}}, alert: NodeUnhealthy, expect: {drained: true}}
      - {at: 90m, node: gpu-1, resolve: NodeUnhealthy, expect: {actions: [drain, reboot, undrain], outcome: mended, reserved: true}}
      - {at: 5h, node: gpu-1, expect: {issue: maintenance_window, drained: true}}

  - name: a repair that meets the window rests during it, and then goes on
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 2h}}
      - {node: gpu-1, job: 90m, results: {health: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 2h59m, node: gpu-1, expect: {actions: [drain], reason: waits for its end}}
      - {at: 4h, node: gpu-1, expect: {actions: [drain, reboot, undrain], outcome: mended, reserved: false}}

  - name: what the work sets off is no fault, and uses up none of the limits on faults
    limits: {out_of_service: 1, planned: 3}
    never: [reboot]
    timeline:
      - {node: "gpu-[1-3]", operator: {do: drain, for: 2h}}
      - {at: 10m, node: "gpu-[1-3]", alert: IBPortDown}
      - {at: 1h, node: gpu-9, job: 20h, results: {ib-links: fail}, alert: IBPortDown, expect: {drained: true}}
      - {at: 110m, node: "gpu-[1-3]", resolve: IBPortDown}
      - {at: 3h, node: "gpu-[1-3]", expect: {state: closed, drained: false}}

  - name: windows of one time keep to planned, until a person approves more
    limits: {planned: 2}
    timeline:
      - {node: "gpu-[1-3]", operator: {do: drain, start_at: 2h, for: 1h, says: "nodemend approve gpu-3 --maintenance"}}
      - {node: gpu-4, alert: {name: MaintenanceScheduled, start: 150m}}
      - {node: "gpu-[5-6]", operator: {do: drain, start_at: 9h, for: 1h}, expect: {reserved: true}}
      - {at: 10m, node: "gpu-[3-4]", expect: {reserved: false, notice: "the gate holds it back: planned"}}
      - {node: gpu-3, operator: {do: approve, maintenance: true}, expect: {reserved: true}}
      - {at: 2h, node: "gpu-[1-3]", expect: {drained: true}}
      - {at: 160m, node: gpu-4, expect: {drained: false, reason: planned}}
      - {at: 190m, node: gpu-4, expect: {drained: true, reserved: true}}

  - name: a storm of notices reserves no more than planned
    limits: {planned: 2}
    timeline:
      - {node: "gpu-[1-2]", alert: {name: MaintenanceScheduled, start: 2h}}
      - {node: "gpu-[3-20]", alert: {name: MaintenanceScheduled, start: 130m}, expect: {reserved: false}}
      - {at: 3h, expect: {total: {drain: 2}}}

  - name: cancel calls off one node's window, and an incident's cancel does not
    timeline:
      - {node: "gpu-[1-3]", operator: {do: drain, start_at: 2h, for: 1h}}
      - {node: gpu-1, operator: {do: cancel, says: called off}, expect: {reserved: false}}
      - {node: gpu-2, operator: drain}
      - {node: gpu-2, operator: {do: cancel, says: "to call that off"}, expect: {reserved: true}}
      - {node: gpu-2, operator: {do: cancel, maintenance: true}, expect: {reserved: false}}
      - {node: gpu-2, operator: {do: cancel, maintenance: true, refused: true}}
      - {at: 150m, node: gpu-1, expect: {actions: []}}
      - {node: gpu-3, expect: {drained: true}}
      - {node: gpu-3, operator: {do: cancel, maintenance: true}}
      - {at: 155m, node: gpu-3, expect: {state: closed, drained: false, reserved: false, timeline: [check ib-links pass]}}

  - name: an undrain or a resume ends the window early, and a repeat of its notice does not bring it back
    timeline:
      - {node: "gpu-[1-2]", alert: {name: MaintenanceScheduled, start: 1h, end: 9h}}
      - {at: 2h, node: gpu-1, operator: undrain}
      - {node: gpu-2, world: resumed}
      - {at: 3h, node: "gpu-[1-2]", restart: enforce, alert: {name: MaintenanceScheduled, start: 1h, end: 9h, since: 0s}}
      - {at: 4h, node: "gpu-[1-2]", expect: {state: closed, drained: false, reserved: false, incidents: 2}}

  - name: a second order moves a window, or makes one that has begun longer
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 2h}}
      - {node: gpu-1, operator: {do: drain, start_at: 2h, for: 1h, says: in place of}}
      - {at: 90m, node: gpu-1, expect: {drained: false}}
      - {at: 150m, node: gpu-1, operator: {do: drain, for: 2h}}
      - {at: 4h, node: gpu-1, expect: {actions: [drain], reserved: true}}
      - {at: 5h, node: gpu-1, expect: {actions: [drain, undrain], reserved: false}}

  - name: a window with no end lasts until the undrain
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 1h}}
      - {at: 30h, node: gpu-1, expect: {drained: true, state: waiting}}
      - {node: gpu-1, operator: undrain}
      - {at: 31h, node: gpu-1, expect: {drained: false, reserved: false}}

  - name: times that cannot be meant are refused, and a notice with one goes to a person
    timeline:
      - {at: 2h, node: gpu-1, operator: {do: drain, start_at: 1h, for: 4h, refused: true, says: has passed}}
      - {node: gpu-1, operator: {do: drain, start_at: 400d, refused: true, says: over a year}}
      - {node: gpu-1, alert: {name: MaintenanceScheduled, labels: {start: soon}}, expect: {reserved: false, unhandled: ['label start is "soon"']}}

  - name: a start that moves is followed, whatever becomes of the old alert
    timeline:
      - {node: gpu-1, alert: {name: MaintenanceScheduled, start: 2h}}
      - {at: 10m, node: gpu-1, alert: {name: MaintenanceScheduled, start: 5h}}
      - {at: 11m, node: gpu-1, alert: {name: MaintenanceScheduled, start: 2h, since: 0s}}
      - {at: 12m, node: gpu-1, resolve: {name: MaintenanceScheduled, start: 2h}}
      - {at: 3h, node: gpu-1, expect: {actions: [], reserved: true}}
      - {at: 4h, node: gpu-1, alert: {name: MaintenanceScheduled, labels: {start: now}}, resolve: {name: MaintenanceScheduled, start: 5h}, expect: {drained: true}}
      - {at: 4h20m, node: gpu-1, world: boots}
      - {at: 6h, node: gpu-1, expect: {drained: true}}
      - {node: gpu-1, resolve: {name: MaintenanceScheduled, labels: {start: now}}}
      - {at: 6h5m, node: gpu-1, expect: {actions: [drain, undrain], reserved: false}}

  - name: a maintenance that is heard of only once it is over still gets its checks
    timeline:
      - {node: gpu-1, alert: {name: MaintenanceScheduled, start: 5h}}
      - {at: 1h, node: gpu-1, alert: {name: MaintenanceScheduled, labels: {start: now}}, resolve: {name: MaintenanceScheduled, labels: {start: now}}}
      - {at: 65m, node: gpu-1, expect: {actions: [drain, undrain], reserved: false, timeline: [check ib-links pass]}}

  - name: a notice that never ends goes to a person
    timeline:
      - {node: gpu-1, alert: {name: MaintenanceScheduled, start: 1h}}
      - {at: 8h, node: gpu-1, expect: {state: attention, drained: true}}

  - name: the notice of nodemend's own restart is no maintenance, and that of a person's is
    timeline:
      - {node: gpu-1, operator: reboot}
      - {at: 1m, node: "gpu-[1-2]", alert: {name: MaintenanceScheduled, start: 15m, labels: {initiator: user}}}
      - {at: 10m, node: gpu-1, alert: {name: MaintenanceScheduled, labels: {initiator: user, start: now}}}
      - {at: 20m, node: gpu-1, expect: {actions: [drain, reboot, undrain], reserved: false}}
      - {node: gpu-2, expect: {drained: true}}

  - name: somebody else's drain is left alone, and so is a node that is powered down
    never: [drain, undrain]
    timeline:
      - {node: "gpu-[1-2]", operator: {do: drain, start_at: 1h, for: 1h}}
      - {node: gpu-1, world: drained, reason: bad DIMM}
      - {node: gpu-2, world: powered-down}
      - {at: 90m, node: "gpu-[1-2]", expect: {reserved: true}}
      - {at: 3h, node: gpu-1, expect: {slurm_reason: bad DIMM, reserved: false, incidents: 0}}

  - name: a person's drain from just before the start does not call it off
    cluster: {power_saving: new}
    timeline:
      - {node: gpu-1, job: 10m, results: {xids: unknown}, alert: NodeUnhealthy}
      - {node: gpu-1, operator: {do: drain, start_at: 1h5s, for: 1h}}
      - {at: 1h4s, node: gpu-1, world: drained, reason: I am on it}
      - {at: 70m, node: gpu-1, expect: {reserved: true, slurm_reason: I am on it}}
      - {node: gpu-1, world: resumed}
      - {at: 110m, node: gpu-1, expect: {drained: true}}

  - name: nor does it call off one that follows another
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 10m, for: 50m10s}}
      - {node: gpu-1, operator: {do: drain, start_at: 1h10s, for: 1h}}
      - {at: 1h9s, node: gpu-1, world: drained, reason: I am on it}
      - {at: 70m, node: gpu-1, expect: {reserved: true, slurm_reason: I am on it}}

  - name: a node that is powered down before its drain is drained when it is back
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 1h}}
      - {at: 50m, operator: pause}
      - {at: 65m, node: gpu-1, world: powered-down}
      - {at: 70m, operator: unpause}
      - {at: 80m, node: gpu-1, world: powered-up, expect: {reserved: true}}
      - {at: 85m, node: gpu-1, expect: {drained: true}}
      - {at: 3h, node: gpu-1, expect: {drained: false, reserved: false}}

  - name: a window outlasts restarts of nodemend and crashes of slurmctld
    timeline:
      - {node: gpu-1, operator: {do: drain, start_at: 2h, for: 1h}}
      - {world: slurmctld-crashes}
      - {at: 1m, node: gpu-1, restart: enforce, expect: {reserved: true}}
      - {at: 150m, restart: enforce, node: gpu-1, expect: {drained: true}}
      - {node: gpu-2, operator: {do: drain, start_at: 9h, for: 1h}}
      - {at: 160m, node: gpu-2, operator: cancel}
      - {world: slurmctld-crashes, restart: enforce}
      - {at: 4h, node: "gpu-[1-2]", expect: {drained: false, reserved: false, total: {drain: 1, undrain: 1}}}

  - name: a pause holds the reservation back, and says so
    timeline:
      - {operator: pause, reason: freeze}
      - {node: gpu-1, operator: {do: drain, start_at: 2h, for: 1h, says: is paused}, expect: {reserved: false, notice: is paused}}
      - {at: 10m, operator: unpause}
      - {at: 12m, node: gpu-1, expect: {reserved: true}}

  - name: a silence holds a notice back
    timeline:
      - {node: gpu-1, silence: {for: 4h}}
      - {node: gpu-1, alert: {name: MaintenanceScheduled, start: 1h, end: 2h}, expect: {reserved: false}}
      - {at: 3h, node: gpu-1, expect: {actions: [], notice: a silence covers}}
      - {at: 5h, node: gpu-1, expect: {actions: [drain, undrain]}}

  - name: observe reserves nothing, and tells a person of the notice
    mode: observe
    never: [drain]
    timeline:
      - {node: gpu-2, operator: {do: drain, start_at: 1h, for: 1h, refused: true}}
      - {node: gpu-1, alert: {name: MaintenanceScheduled, start: 1h, end: 2h}, expect: {reserved: false, unhandled: [only observes]}}
      - {at: 90m, node: gpu-1, expect: {reserved: false, incidents: 0}}

  - name: an earlier reboot waits for the end of the window, and one that is ordered during it does not
    timeline:
      - {node: "gpu-[1-2]", operator: {do: drain, start_at: 1h, for: 2h}}
      - {node: gpu-1, job: 61m, operator: {do: reboot, max: "1"}}
      - {at: 90m, node: gpu-2, operator: reboot}
      - {at: 2h, node: gpu-1, expect: {actions: [drain]}}
      - {node: gpu-2, expect: {actions: [drain, reboot], reason: held for maintenance}}
      - {at: 4h, node: "gpu-[1-2]", expect: {actions: [drain, reboot, undrain], reserved: false, campaign: {state: finished}}}

  - name: a node that was drained by hand stays so after its window
    timeline:
      - {node: gpu-1, operator: drain, reason: cable}
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 1h}}
      - {at: 3h, node: gpu-1, expect: {actions: [drain], reason: "drained it: cable", reserved: false}}
      - {node: gpu-1, operator: undrain}
      - {at: 190m, node: gpu-1, expect: {drained: false}}

  - name: a node that is switched off during its window returns once it is back
    timeline:
      - {node: gpu-1, operator: {do: drain, for: 2h}}
      - {at: 10m, node: gpu-1, world: dies}
      - {at: 90m, node: gpu-1, expect: {state: waiting}}
      - {node: gpu-1, world: boots}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, undrain], incidents: 1}}

  - name: a window that starts while Slurm is away gets its drain and its checks afterwards
    timeline:
      - {world: slurm-away}
      - {node: gpu-1, operator: {do: drain, start_at: 1h, for: 1h}}
      - {at: 3h, world: slurm-back}
      - {at: 190m, node: gpu-1, expect: {actions: [drain, undrain], reserved: false, timeline: [check ib-links pass]}}

  - name: the notice of a machine that has gone does not hold the next one of its name
    never: [drain]
    timeline:
      - {node: gpu-1, alert: {name: MaintenanceScheduled, start: 1h}}
      - {node: gpu-1, world: removed}
      - {at: 3h, node: gpu-1, world: added}
      - {at: 4h, node: gpu-1, expect: {reserved: false, incidents: 0}}
