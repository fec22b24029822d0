# yaml-language-server: $schema=../../schemas/playbook.json
# One client's mount. The check first asks other clients, and if the filesystem is to blame the node waits
# for that incident, with no drain and no reboot. No storage fault is ground for a hardware report.
rank: 5
group: {by: filesystem, min: 3, within: 5m, playbook: filesystem}
triage: [storage]
remedies:
  - [remount]
  - [reboot]
recheck: 10m
verify: [storage]
