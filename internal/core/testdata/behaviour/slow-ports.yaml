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
