# yaml-language-server: $schema=../../schemas/playbook.json
rank: 30
group: {by: rack, min: 6, within: 5m, playbook: rack}
confirm: [ib-links, health]
remedies:
  - [ib-link-up, restart-healthagent]
  - do: [reboot]
    verify: [ib-links, gpu-count, nvlink, health]
  - [{name: replace, with: {category: IBPortDown}}]
verify: [ib-links, health]
