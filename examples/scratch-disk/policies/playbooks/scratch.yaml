rank: 5
confirm: [&free {name: scratch-free, with: {max_percent: 90}}]
remedies:
  - [scratch-clean]
verify: [*free]
