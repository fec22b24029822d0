# nodemend for the lab that ./up starts.
mode: enforce
listen: 127.0.0.1:9780
auth: {webhook_token_file: webhook.token, operator_token_file: operator.token}
policy: {dir: policies}
slurm: {poll: 1s}
reboot: {timeout: 30s}
nodes:
  transport: ssh
  survey: 100ms
  # The pretend hardware answers in place of ssh.
  ssh: {command: [LAB/bin/lab-gpus, -fakenode, LAB/gpus]}
commands:
  replace: {argv: [bin/lab-ticket]}
