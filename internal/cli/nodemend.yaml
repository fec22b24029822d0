# Every key is optional, and relative paths start at this file. Restart nodemend after a change.

# observe: decide and record, change nothing. enforce: act.
mode: observe
listen: 127.0.0.1:9780
data_dir: data
# Closed incidents are dropped after this long. Without it they are kept for ever.
retention: 400d

auth:
  webhook_token_file: webhook.token
  operator_token_file: operator.token

# HTTPS on listen. The files, like the tokens', may be replaced with no restart.
# tls: {cert_file: tls.crt, key_file: tls.key}

# A change to the policy goes live by itself, once it has passed its checks and tests.
policy:
  dir: policies
  # In place of dir, to follow a repository:
  # git: {url: "git@git.example.com:ops/cluster.git", ref: main, folder: policies, interval: 1m}

slurm:
  backend: cli
  poll: 15s

nodes:
  # With none, no check can run: an incident stops after the drain. Set ssh once
  # "ssh NODE sudo -n dmesg" works for the user that nodemend runs as, or agent to use nodemend-agent.
  transport: none
  ssh: {command: [ssh, -o, BatchMode=yes, -o, ConnectTimeout=10]}

reboot:
  # slurm needs a RebootProgram. node goes through the transport. A list is tried in order.
  method: slurm
  timeout: 15m

# File Guest Health Reports. Without this, a node to be replaced stays drained for a person.
# azure: {credential: managed_identity}

# Where nodemend pages: for a fault that it only observes, that no rule matches, or that needs a person.
# Without it those reach nobody, since the route to nodemend takes them from on-call.
alertmanager:
  url: http://127.0.0.1:9093

# Racks come from the GPUs' ClusterUUID, Slurm's topology or a label. A file ("r1: gpu-[1-18]") comes first.
# racks: {file: racks.yaml}

# Your own checks and remedies, which playbooks call by name.
# commands:
#   site-check: {argv: [/usr/local/bin/site-check], timeout: 60s}
#   replace: {argv: [/usr/local/bin/open-ticket]}   # off Azure: a ticket in place of a report
