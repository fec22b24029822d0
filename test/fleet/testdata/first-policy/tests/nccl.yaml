# yaml-language-server: $schema=../../schemas/tests.json
# These need the NCCL tests, which checks.yaml must not skip.
scenarios:
  - name: a slow rack is bisected, and only its bad node is rebooted
    cluster: &two-racks {nodes: 40, racks: {r1: "gpu-[1-18]", r2: "gpu-[19-36]"}}
    timeline:
      - {node: gpu-11, results: {nccl: {verdict: fail, until: reboot}}}
      - alert: {name: NCCLBandwidthLow, labels: {rack: r1}}
      - {at: 1h, node: gpu-11, expect: {actions: [drain, reboot, undrain], total: {reboot: 1}}}
      - {node: "gpu-[1-18]", expect: {drained: false}}

  - name: a node that is still slow after its reboot is reported
    cluster: *two-racks
    timeline:
      - {node: gpu-11, results: {nccl: fail}}
      - alert: {name: NCCLBandwidthLow, labels: {rack: r1}}
      - {at: 1h, node: gpu-11, expect: {actions: [drain, reboot, replace], total: {reboot: 1}}}

  - name: a slow rack with no node to blame goes to a person
    cluster: *two-racks
    never: [reboot, replace]
    timeline:
      - {node: "gpu-[1-9]", world: switch-fails}
      - alert: {name: NCCLBandwidthLow, labels: {rack: r1}}
      - {at: 1h, rack: r1, expect: {issue: rack_failure, state: approval}}
