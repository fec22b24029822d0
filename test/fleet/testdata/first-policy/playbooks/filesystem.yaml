# yaml-language-server: $schema=../../schemas/playbook.json
# Many clients, a server or a full filesystem. A person is told, and it closes once the checks pass again.
rank: 10
drain: false
confirm: [storage]
remedies: []
recheck: 2m
verify: [storage]
