scenarios:
  - name: a RAID alert on a shipped playbook stays out while it fires
    files: &raid
      rules/10-site.yaml: "rules: [{name: raid, when: event.name == 'RAIDDegraded', issue: raid, playbook: general}]"
    never: [reboot, replace]
    timeline:
      - {node: gpu-1, alert: RAIDDegraded}
      - {at: 2h, restart: enforce}
      - {at: 3h, node: gpu-1, expect: {state: attention, drained: true, reason: names no check that can see raid}}
      - {node: gpu-1, resolve: RAIDDegraded}
      - {at: 3h5m, node: gpu-1, expect: {actions: [drain, undrain], outcome: transient}}

  - name: a person who has been told can return it
    files: *raid
    timeline:
      - {node: "gpu-[1-2]", alert: RAIDDegraded}
      - {at: 5m, node: gpu-1, operator: retry}
      - {node: gpu-2, operator: undrain}
      - {at: 10m, node: "gpu-[1-2]", expect: {actions: [drain, undrain]}}

  - name: a retry for another cause does not wave it through
    files: *raid
    timeline:
      - {node: gpu-1, world: transport-away, alert: RAIDDegraded}
      - {at: 10m, node: gpu-1, world: transport-back, operator: retry}
      - {at: 20m, node: gpu-1, expect: {state: attention, drained: true, reason: seen_by}}

  - name: another fault's soft fix does not answer it
    files: *raid
    timeline:
      - {node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {node: gpu-1, alert: RAIDDegraded}
      - {at: 1h, node: gpu-1, expect: {state: attention, drained: true, issue: raid}}

  - name: nor does a check that sees another alert of the same issue
    files:
      rules/10-site.yaml: "rules: [{name: raid, when: event.name == 'RAIDDegraded', issue: health_check_failed, playbook: general}]"
    timeline:
      - {node: gpu-1, results: {xids: {takes: 1m}}, alert: NodeUnhealthy}
      - {node: gpu-1, alert: RAIDDegraded}
      - {at: 1h, node: gpu-1, expect: {state: attention, drained: true}}

  - name: a slow GPU stays out where gemm is skipped, and the timeline says so
    files: {checks.yaml: "skip: [gemm]"}
    timeline:
      - {node: gpu-1, alert: GPUPerformanceDegraded}
      - {at: 1h, node: gpu-1, expect: {actions: [drain], state: attention, reason: checks.yaml skips gemm}}
      - {node: gpu-1, resolve: GPUPerformanceDegraded}
      - {at: 2h, node: gpu-1, expect: {outcome: transient, timeline: ["is gone; checks.yaml skips gemm"]}}

  - name: a check that seen_by names but the playbook does not run is no proof
    files:
      rules/10-site.yaml: "rules: [{name: raid, when: event.name == 'RAIDDegraded', issue: raid, playbook: general, seen_by: [site-check]}]"
    timeline:
      - {node: gpu-1, alert: RAIDDegraded}
      - {at: 1h, node: gpu-1, expect: {state: attention, reason: does not run site-check}}

  - name: a site's own check clears it if seen_by names it, or once it has failed for it
    files:
      rules/10-site.yaml: |
        rules:
          - {name: seen, when: event.name == 'Seen', issue: seen, playbook: own, seen_by: [site-check]}
          - {name: unseen, when: event.name == 'Unseen', issue: unseen, playbook: own}
      playbooks/own.yaml: "{confirm: [site-check], remedies: [[site-fix]], verify: [site-check]}"
    timeline:
      - {node: gpu-1, alert: Seen}
      - {node: gpu-2, results: {site-check: {verdict: fail, until: site-fix}}, alert: Unseen}
      - {at: 5m, node: gpu-1, expect: {outcome: transient}}
      - {node: gpu-2, expect: {actions: [drain, site-fix, undrain], outcome: mended}}

  - name: the check that failed must pass again, though verify lacks it
    never: [undrain]
    timeline:
      - {node: gpu-1, job: 3h, results: {dcgm-diag: fail}, alert: GPUPerformanceDegraded}
      - {at: 1m, operator: {do: pause}, reason: a change}
      - {at: 2m, node: gpu-1, resolve: GPUPerformanceDegraded}
      - {at: 10m, node: gpu-1, expect: {drained: true, timeline: [checked again]}}

  - name: an alert that the reboot set off is waited for, and asks nobody
    files:
      rules/10-site.yaml: "rules: [{name: down, when: event.name == 'ExporterDown', issue: down, playbook: general}]"
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: {name: GPUXidError, labels: {xid: "119"}}}
      - {at: 1m, node: gpu-1, alert: ExporterDown}
      - {at: 5m, node: gpu-1, expect: {state: waiting, drained: true}}
      - {node: gpu-1, resolve: ExporterDown}
      - {at: 7m, node: gpu-1, expect: {actions: [drain, gpu-reset, reboot, undrain], outcome: mended}}

  - name: observe shows that it would stay out
    mode: observe
    files: *raid
    timeline:
      - {node: gpu-1, alert: RAIDDegraded}
      - {at: 1h, node: gpu-1, expect: {state: working, reason: "drain, then a person", timeline: [enforce would stop here]}}

  - name: an alert that still fires after a remedy and the return is told
    timeline:
      - {node: "gpu-[1-2]", results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {at: 10m, node: gpu-2, resolve: IBPortDown}
      - {at: 20m, restart: enforce}
      - {at: 40m, node: gpu-1, expect: {outcome: mended, notice: "IB_port_down still fires on gpu-1, after a remedy"}}

  - name: an alert that came after the old machine was last read may be the new one's
    files: *raid
    timeline:
      - {node: gpu-1, job: 1h, alert: GPUThermalFailure}
      - {at: 10m, node: gpu-1, world: swapped}
      - {at: 20m, node: gpu-1, alert: RAIDDegraded}
      - {at: 3h, node: gpu-1, expect: {state: attention, drained: true, issue: raid}}

  - name: so it may if its start, by its sender's clock, lies before that reading
    files: *raid
    timeline:
      - {at: 1h, node: gpu-1, job: 1h, alert: GPUThermalFailure}
      - {at: 70m, node: gpu-1, world: swapped}
      - {at: 80m, node: gpu-1, alert: {name: RAIDDegraded, since: 20m}}
      - {at: 4h, node: gpu-1, expect: {state: attention, drained: true, issue: raid}}

  - name: a reboot that Slurm's state refused is no remedy
    files: *raid
    never: [reboot]
    timeline:
      - {node: gpu-1, results: {reboot: {takes: 10s}}, alert: RAIDDegraded}
      - {at: 10m, node: gpu-1, alert: GPUThermalFailure}
      - {at: 10m5s, node: gpu-1, world: maintenance}
      - {at: 20m, node: gpu-1, world: maintenance-ends}
      - {at: 2h, node: gpu-1, expect: {state: attention, drained: true, issue: raid, timeline: [reboot stale]}}
