# yaml-language-server: $schema=../../schemas/playbook.json
# A login node has no drain, and is never rebooted from here.
drain: false
confirm: &login [{name: storage, with: {on: login}}]
remedies: []
recheck: 2m
verify: *login
