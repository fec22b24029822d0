scenarios:
  - name: scratch is cleaned once the job has ended
    timeline:
      - node: gpu-1
        job: 30m
        results: {scratch-free: {verdict: fail, until: scratch-clean}}
        alert: &full {name: DiskAlmostFull, labels: {mountpoint: /scratch}}
      - {at: 29m, node: gpu-1, expect: {actions: [drain]}}
      - {at: 31m, node: gpu-1, expect: {actions: [drain, scratch-clean, undrain]}}

  - name: a scratch disk that stays full goes to a person
    never: [reboot, replace]
    timeline:
      - {node: gpu-1, results: {scratch-free: fail}, alert: *full}
      - {at: 1h, node: gpu-1, expect: {state: attention, drained: true}}

  - name: another mount changes nothing
    timeline:
      - {node: gpu-1, alert: {name: DiskAlmostFull, labels: {mountpoint: /var}}, expect: {state: none}}
