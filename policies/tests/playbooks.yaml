# Run these with: nodemend policy test DIR
# Each scenario has its own limits (the defaults, unless it says otherwise), so limits.yaml breaks none.
scenarios:
  - name: Xid 79 is reported with no reboot
    never: [reboot, undrain]
    timeline:
      - node: gpu-1
        results: {xids: fail, gpu-count: fail}
        alert: {name: GPUXidError, labels: {xid: "79"}}
      - at: 1m
        node: gpu-1
        expect:
          actions: [drain, replace]
          state: replacing
          reason: XID79FallenOffBus
          slurm_reason: XID79_20260105 [nodemend]

  - name: a FabricManager error is reported as NvLink
    timeline:
      - {node: gpu-1, results: {fabric-manager: fail, nvlink: fail}, alert: FabricManagerError}
      - {at: 1m, node: gpu-1, expect: {actions: [drain, replace], reason: NvLink}}

  - name: an Xid alert that the node does not back up reports nothing
    timeline:
      - {node: gpu-1, alert: {name: GPUXidError, labels: {xid: "95"}}}
      - {at: 1m, node: gpu-1, expect: {actions: [drain, undrain], outcome: transient}}

  - name: an application's Xid drains nothing
    timeline:
      - {node: gpu-1, alert: {name: GPUXidError, labels: {xid: "31"}}}
      - {at: 1m, node: gpu-1, expect: {actions: [], state: none}}

  - name: a port that the soft fix brings up
    timeline:
      - node: gpu-1
        results: {ib-links: {verdict: fail, until: ib-link-up}}
        alert: {name: IBPortDown, labels: {device: mlx5_ib1}}
      - {at: 1m, node: gpu-1, expect: {actions: [drain, ib-link-up, restart-healthagent, undrain], outcome: mended}}

  - name: a port that only a reboot brings up
    timeline:
      - {node: gpu-1, results: {ib-links: {verdict: fail, until: reboot}}, alert: IBPortDown}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, ib-link-up, restart-healthagent, reboot, undrain], outcome: mended}}

  - name: a port that stays down is reported
    timeline:
      - {node: gpu-1, results: {ib-links: fail}, alert: IBPortDown}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, ib-link-up, restart-healthagent, reboot, replace], reason: IBPortDown}}

  - name: an unhealthy node is rebooted once its job has ended
    timeline:
      - {node: gpu-1, job: 2h, results: {xids: {verdict: fail, until: reboot}}, alert: NodeUnhealthy}
      - {at: 1h, node: gpu-1, expect: {actions: [drain], state: waiting}}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, reboot, undrain], outcome: mended}}

  - name: an unhealthy node that a reboot does not mend is reported
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, reboot, replace], reason: HpcGenericFailure}}

  - name: a storm is held by the limits
    cluster: {nodes: 100, cloud: false}
    limits: {out_of_service: {max: 10%}, drain: {max: 5%, per: 10m}}
    timeline:
      - {node: "gpu-[1-40]", results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 9m, expect: {total: {drain: 5}}}
      - {at: 1h, expect: {total: {drain: 10}, states: {waiting: 30}}}
