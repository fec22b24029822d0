# yaml-language-server: $schema=../../schemas/playbook.json
# A process that Slurm could not kill. No check sees it, and only a reboot is sure to clear it.
rank: 15
group: {by: rack, min: 6, within: 5m, playbook: rack}
remedies:
  - [reboot]
verify: [xids, gpu-count, gpu-state, ib-links, health]
