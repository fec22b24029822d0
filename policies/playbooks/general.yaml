# A node that is unhealthy for no known reason.
rank: 10
confirm: &all [xids, gpu-count, nvlink, fabric-manager, ib-links, health]
remedies:
  - [reboot]
  - [{name: replace, with: {category: HpcGenericFailure}}]
verify: *all
