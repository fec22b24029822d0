scenarios:
  - name: a node that joins its rack after the rack's first checks gets checks of its own
    cluster: {nodes: 200, racks: {r1: "gpu-[1-6]"}}
    limits: {drain: {max: 100}, out_of_service: {max: 100}}
    timeline:
      - {node: gpu-1, world: drained, reason: a new cable}
      - {node: "gpu-[1-6]", results: {ib-links: fail}}
      - {at: 1m, alert: {name: RackFault, labels: {rack: r1}}}
      - {at: 2m, node: gpu-1, world: resumed}
      - {node: "gpu-[2-6]", results: {ib-links: pass}}
      - {alert: {name: NCCLBandwidthLow, labels: {rack: r1}}}
      - {at: 1h, node: "gpu-[2-6]", expect: {drained: false}}
      - {node: gpu-1, expect: {drained: true, state: attention}}
