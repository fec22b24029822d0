scenarios:
  - name: a task that cannot be killed leaves a reported node nodemend's
    enable: [adopt-kill-task-failed]
    never: [reboot, undrain]
    timeline:
      - &xid79 {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 5m, node: gpu-1, world: drained, reason: "Kill task failed (JobId=7)"}
      - at: 2h
        node: gpu-1
        expect:
          state: replacing
          issue: XID79
          incidents: 1
          total: {replace: 1}
          slurm_reason: XID79_20260105 [nodemend]
          timeline: [Kill task failed, kill_task_failed]

  - name: NHC's note gets the host no second report
    enable: [adopt-nhc]
    never: [reboot, undrain]
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 5m, node: gpu-1, world: drained, reason: "NHC: check_nvsmi"}
      - {at: 10m, node: gpu-1, world: drained, reason: "NHC: check_nvsmi"}
      - {at: 2h, node: gpu-1, expect: {state: replacing, incidents: 1, total: {replace: 1}}}

  - name: so it is with no adoption rule, and with a checks.yaml that lists no reasons
    files: {checks.yaml: "skip: []"}
    never: [reboot, undrain]
    timeline:
      - *xid79
      - {at: 5m, node: gpu-1, world: drained, reason: SlurmdSpoolDir is full}
      - {at: 2h, node: gpu-1, expect: {state: replacing, incidents: 1, timeline: [SlurmdSpoolDir is full]}}

  - name: a site lists its own tool's reason, and any other is a person's
    files: {checks.yaml: "automatic_reasons: [watchdog]"}
    timeline:
      - {<<: *xid79, node: "gpu-[1-2]"}
      - {at: 5m, node: gpu-1, world: drained, reason: "watchdog: fan 3"}
      - {node: gpu-2, world: drained, reason: I have the chassis open}
      - {at: 10m, node: gpu-1, expect: {state: replacing}}
      - {node: gpu-2, expect: {outcome: taken_over, slurm_reason: I have the chassis open}}

  - name: a soft fix does not return a node that Slurm has drained for something else
    timeline:
      - {node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}, ib-link-up: {takes: 5m}}, alert: IBPortDown}
      - {at: 1m, node: gpu-1, world: drained, reason: SlurmdSpoolDir is full}
      - {at: 1h, node: gpu-1, expect: {state: attention, drained: true, reason: SlurmdSpoolDir is full}}
      - {node: gpu-1, operator: retry}
      - {at: 2h, node: gpu-1, expect: {outcome: mended, drained: false}}

  - name: with the adoption rule, the stuck task gets its reboot after the soft fix
    enable: [adopt-kill-task-failed]
    timeline:
      - {node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}, ib-link-up: {takes: 5m}}, alert: IBPortDown}
      - {at: 1m, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 1h, node: gpu-1, expect: {outcome: mended, incidents: 1, total: {reboot: 1, undrain: 1}}}

  - name: one reboot serves the fault and the stuck task
    enable: [adopt-kill-task-failed]
    timeline:
      - {node: gpu-1, job: 10m, results: {xids: {verdict: fail, until: reboot}}, alert: {name: GPUXidError, labels: {xid: "119"}}}
      - {at: 5m, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 1h, node: gpu-1, expect: {outcome: mended, incidents: 1, total: {reboot: 1, undrain: 1}}}

  - name: a fault that a person took stays on show until its alert resolves
    timeline:
      - *xid79
      - {at: 5m, node: gpu-1, world: resumed}
      - {at: 7m, restart: enforce}
      - {at: 10m, node: gpu-1, expect: {outcome: taken_over, drained: false, notice: "XID79 still fires on gpu-1, after a person took"}}
      - {node: gpu-1, resolve: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 11m, node: gpu-1, operator: {do: cancel, refused: true, says: no open incident}}

  - name: a later adoption inherits the fault and its case
    enable: [adopt-kill-task-failed]
    never: [reboot]
    timeline:
      - *xid79
      - {at: 5m, node: gpu-1, world: resumed}
      - {at: 20m, restart: enforce}
      - {at: 1h, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 2h, node: gpu-1, expect: {state: replacing, issue: XID79, incidents: 2, total: {replace: 1, undrain: 0}, timeline: [inherits]}}
      - {node: gpu-1, world: moved}
      - {at: 4h, node: gpu-1, expect: {state: closed, drained: false, total: {replace: 1}}}

  - name: a person can drop such a fault, and then nothing is inherited
    enable: [adopt-kill-task-failed]
    timeline:
      - *xid79
      - {at: 5m, node: gpu-1, world: resumed}
      - {at: 10m, node: gpu-1, operator: {do: cancel, says: still fire}}
      - {at: 1h, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 2h, node: gpu-1, expect: {issue: kill_task_failed, outcome: mended}}

  - name: a node that registers a GPU short after its reboot is checked at once, and climbs
    timeline:
      - {node: gpu-1, results: {gpu-count: fail}, world: registers-short, alert: GPUThermalFailure}
      - {at: 8m, node: gpu-1, expect: {state: replacing, incidents: 1, total: {reboot: 1, replace: 1, undrain: 0}}}
      - {at: 2h, node: gpu-1, expect: {state: replacing, drained: true, incidents: 1}}

  - name: with all its GPUs well, a person is asked about the configuration
    never: [replace]
    timeline:
      - {node: gpu-1, world: registers-short, alert: GPUThermalFailure}
      - {at: 8m, node: gpu-1, expect: {state: attention, reason: gres.conf, drained: true}}
      - {at: 30m, node: gpu-1, world: registers-whole}
      - {at: 31m, node: gpu-1, operator: retry}
      - {at: 1h, node: gpu-1, expect: {outcome: mended, incidents: 1, drained: false}}
