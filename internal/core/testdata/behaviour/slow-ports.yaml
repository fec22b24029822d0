scenarios:
  - name: a port that comes back slow keeps the node out
    never: [undrain]
    timeline:
      - node: gpu-1
        results: {ib-links: {verdict: fail, until: reboot}, ib-rate: fail}
        alert: {name: IBPortDown, labels: {device: mlx5_ib1}}
      - {at: 15m, node: gpu-1, expect: {state: replacing}}

  - name: a slow port keeps the node out after another fault's reboot
    never: [undrain]
    timeline:
      - node: gpu-1
        results: {xids: {verdict: fail, until: reboot}, ib-rate: fail}
        alert: {name: GPUXidError, labels: {xid: "119"}}
      - {at: 15m, node: gpu-1, expect: {drained: true}}

  - name: a replacement with a slow port or a narrow link does not return
    limits: {deallocate: allow}
    never: [undrain]
    timeline:
      - {node: gpu-1, results: {ib-rate: fail}}
      - {node: gpu-2, results: {pcie-width: fail}}
      - {node: "gpu-[1-2]", results: {gemm: {verdict: fail, until: deallocate}}, world: next-hosts-bad, alert: GPUPerformanceDegraded}
      - {at: 1h, node: "gpu-[1-2]", world: report-resolved}
      - {at: 3h, node: gpu-1, expect: {drained: true, timeline: [back on other hardware, ib-rate fail]}}
      - {node: gpu-2, expect: {drained: true, timeline: [back on other hardware, pcie-width fail]}}
