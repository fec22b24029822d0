# One client's mount. The check first asks other clients, and if the filesystem is to blame the node waits
# for that incident, with no drain and no reboot. No storage fault is ground for a hardware report.
rank: 5
group: {by: filesystem, min: 3, within: 5m, playbook: filesystem}
triage: [storage]
remedies:
  - [remount]
  - do: [reboot]
    verify: [storage, ib-rate]
recheck: 10m
verify: [storage]
