# yaml-language-server: $schema=../../schemas/playbook.json
# Borrows the rack and bisects it. A bad node goes on in an incident of its own, with nccl-node. If no
# node is to blame, RackFault makes this a rack incident.
rank: 20
drain: false
confirm: [{name: nccl-bisect, with: {raise: RackFault}}]
remedies: []
verify: [nccl-bisect]
