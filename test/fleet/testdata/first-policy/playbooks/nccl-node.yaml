# yaml-language-server: $schema=../../schemas/playbook.json
# A node that a bisection has convicted. Its partner comes from the same rack, so that NVLink is tested.
rank: 35
confirm: &all [gpu-state, nvlink, ib-links, ib-rate, ib-pkeys, health, gemm, {name: nccl-pair, with: {partner: same-rack}}]
remedies:
  - [reboot]
  - [{name: replace, with: {category: HpcGenericFailure}}]
verify: *all
