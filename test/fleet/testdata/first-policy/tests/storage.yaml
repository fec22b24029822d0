# yaml-language-server: $schema=../../schemas/tests.json
# These have mounts of their own, so that yours in checks.yaml break none.
scenarios:
  - name: one client's mount is remounted, and then its node is rebooted
    cluster: &data {mounts: [/data], login_nodes: [login-1]}
    never: [replace]
    timeline:
      - node: gpu-1
        results: {storage: {verdict: fail, until: reboot}}
        alert: &alert {name: StorageUnhealthy, labels: {mountpoint: /data}}
      - {at: 10m, node: gpu-1, expect: {actions: [drain, remount, reboot, undrain], outcome: mended}}

  - name: a filesystem that fails everywhere is one incident, and drains nothing
    cluster: *data
    never: [drain]
    timeline:
      - {node: "gpu-[1-20]", results: {storage: fail}, alert: *alert}
      - {at: 10m, expect: {incidents: 1, states: {attention: 1}}}
      - {node: "gpu-[1-20]", results: {storage: pass}}
      - {at: 20m, expect: {states: {attention: 0, waiting: 0}}}

  - name: a full filesystem is not blamed on the client that noticed
    cluster: *data
    never: [drain]
    timeline:
      - {node: gpu-7, world: filesystem-full, alert: *alert}
      - {at: 10m, node: gpu-7, expect: {reason: filesystem /data, states: {attention: 1}}}
      - {world: filesystem-freed}
      - {at: 30m, expect: {states: {attention: 0, waiting: 0}}}

  - name: a login node's mount tells a person
    cluster: *data
    never: [drain]
    timeline:
      - {world: login-mounts-fail, alert: {name: StorageUnhealthy, labels: {node: login-1, mountpoint: /data}}}
      - {at: 5m, world: login-mounts-back, expect: {states: {attention: 1}}}
      - {at: 15m, expect: {states: {attention: 0}}}
