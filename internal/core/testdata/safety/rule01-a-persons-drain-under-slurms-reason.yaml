scenarios:
  - name: a person's drain stays theirs when Slurm writes over its reason
    enable: &rules [adopt-kill-task-failed, adopt-gpu-count-low, adopt-prolog-epilog-error]
    never: &untouched [adopt, reboot, replace, undrain]
    timeline:
      - {node: "gpu-[1-2]", world: drained, reason: "bad DIMM, do not resume"}
      - {at: 10m, node: gpu-1, world: drained, reason: Kill task failed}
      - {node: gpu-2, results: {gpu-count: fail}, world: drained, reason: gres/gpu count reported lower than configured}
      - {at: 20m, restart: enforce}
      - {at: 2h, node: "gpu-[1-2]", expect: {drained: true, incidents: 0}}

  - name: so does a drain that a cancel has left
    enable: *rules
    never: *untouched
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, job: 5m, alert: {name: GPUXidError, labels: {xid: "119"}}}
      - {at: 1m, node: gpu-1, operator: cancel}
      - {at: 10m, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 2h, node: gpu-1, expect: {drained: true, incidents: 1}}

  - name: after their resume, Slurm's next drain is adopted
    enable: *rules
    timeline:
      - {node: gpu-1, world: drained, reason: bad DIMM}
      - {at: 10m, node: gpu-1, world: resumed}
      - {at: 20m, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 2h, node: gpu-1, expect: {outcome: mended, drained: false}}

  - name: they can hand it over, by an order or by a reason that a rule adopts
    enable: *rules
    files:
      rules/10-site.yaml: |
        rules:
          - {name: mend, when: event.name == "SlurmDrain" && event.labels.reason == "mend it", issue: handed_over, playbook: stuck-task, adopt: true}
    timeline:
      - {node: "gpu-[1-2]", world: drained, reason: bad DIMM}
      - {at: 10m, node: "gpu-[1-2]", world: drained, reason: Kill task failed}
      - {at: 20m, node: gpu-1, operator: reboot}
      - {node: gpu-2, world: drained, reason: mend it}
      - {at: 2h, node: "gpu-[1-2]", expect: {outcome: mended, drained: false}}

  - name: one program's reason over another's is adopted
    enable: [adopt-kill-task-failed]
    timeline:
      - {node: gpu-1, world: drained, reason: SlurmdSpoolDir is full}
      - {at: 10m, node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 2h, node: gpu-1, expect: {outcome: mended, drained: false}}

  - name: a prolog's error, which Slurm writes over no reason, shows a resume that no poll saw
    enable: *rules
    timeline:
      - {node: gpu-1, world: drained, reason: bad DIMM}
      - {at: 10m, node: gpu-1, world: resumed}
      - {node: gpu-1, world: drained, reason: Prolog error}
      - {at: 1h, node: gpu-1, expect: {state: attention, issue: prolog_epilog_error}}
