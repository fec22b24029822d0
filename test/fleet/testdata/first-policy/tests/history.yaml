# yaml-language-server: $schema=../../schemas/tests.json
scenarios:
  - name: a host's third fault in 14 days is reported, with no third reboot
    cluster: {poll: 1h}
    timeline:
      - &fault {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 2d, <<: *fault}
      - {at: 4d, <<: *fault}
      - {at: 4d3h, node: gpu-1, expect: {actions: [drain, reboot, undrain, drain, reboot, undrain, drain, replace]}}

  - name: a reported node leaves its host once a person approves, and returns on other hardware
    timeline:
      - &xid79 {node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 10m, node: gpu-1, world: report-resolved}
      - {at: 30m, node: gpu-1, expect: {state: approval, actions: [drain, replace]}}
      - {node: gpu-1, operator: approve}
      - {at: 90m, node: gpu-1, expect: {actions: [drain, replace, deallocate, undrain], outcome: mended}}

  - name: a reported host that comes back under another name is drained and tested
    enable: [reported-host-returned]
    cluster: {poll: 10m, survey: 1m}
    timeline:
      - *xid79
      - {at: 1h, node: gpu-1, world: moved}
      - {at: 2h, node: gpu-2, world: on-reported-host}
      - {at: 5h, node: gpu-2, expect: {issue: reported_host, outcome: transient}}
