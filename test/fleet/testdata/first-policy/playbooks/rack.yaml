# yaml-language-server: $schema=../../schemas/playbook.json
# A fault of a whole rack, such as a switch. No node is rebooted for it: the rack stays drained for a
# person, and returns by itself once it passes. Up to two nodes that do not are left to their own incidents.
rank: 60
confirm: &all
  - {name: ib-links, with: {tolerate: 2}}
  - {name: gpu-state, with: {tolerate: 2}}
  - {name: nvlink, with: {tolerate: 2}}
  - {name: fabric-manager, with: {tolerate: 2}}
  - {name: health, with: {tolerate: 2}}
  - nccl-bisect
remedies: []
recheck: 30m
verify: *all
