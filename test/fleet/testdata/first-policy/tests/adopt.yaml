# yaml-language-server: $schema=../../schemas/tests.json
# "enable" turns a rule on for one scenario, so these pass whether or not you have.
scenarios:
  - name: a drain by healthagent, NHC or the agent is taken over and mended
    enable: [adopt-healthagent, adopt-nhc, adopt-agent]
    timeline:
      - {node: "gpu-[1-3]", results: {xids: {verdict: fail, until: reboot}}}
      - {node: gpu-1, world: drained, reason: "Healthcheck failures: network"}
      - {node: gpu-2, world: drained, reason: "NHC: check_hw_ib: no port"}
      - {node: gpu-3, world: drained, reason: "nodemend-agent: xids"}
      - {at: 20m, node: "gpu-[1-3]", expect: {actions: [adopt, reboot, undrain], outcome: mended}}

  - name: a task that Slurm could not kill gets a reboot
    enable: [adopt-kill-task-failed]
    timeline:
      - {node: gpu-1, world: drained, reason: Kill task failed}
      - {at: 10m, node: gpu-1, expect: {actions: [adopt, reboot, undrain], outcome: mended}}

  - name: a node that does not respond is rebooted
    enable: [adopt-not-responding]
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, world: [slurmd-stops, set-down], reason: Not responding}
      - {at: 10m, node: gpu-1, expect: {outcome: mended, total: {reboot: 1, undrain: 1}}}

  - name: a person's drain is left alone
    timeline:
      - {node: gpu-1, world: drained, reason: new cables on Friday}
      - {at: 10m, node: gpu-1, expect: {actions: [], state: none, drained: true}}
