# yaml-language-server: $schema=../../schemas/rules.json
# Take over the drains that other tools make, and mend those nodes too. Turn a rule on with
# "enabled: true"; it then also adopts the matching drains that exist already. If an alert has named
# the node's fault, that fault's playbook runs first.
rules:
  - name: adopt-healthagent
    enabled: false
    when: event.name == "SlurmDrain" && event.source == "slurm" && event.labels.reason startsWith "Healthcheck failures"
    issue: health_check_failed
    playbook: general
    adopt: true

  - name: adopt-nhc
    enabled: false
    when: event.name == "SlurmDrain" && event.source == "slurm" && event.labels.reason startsWith "NHC:"
    issue: health_check_failed
    playbook: general
    adopt: true

  - name: adopt-kill-task-failed
    enabled: false
    when: event.name == "SlurmDrain" && event.source == "slurm" && event.labels.reason startsWith "Kill task failed"
    issue: kill_task_failed
    playbook: stuck-task
    adopt: true

  - name: adopt-not-responding
    enabled: false
    when: event.name == "SlurmDrain" && event.source == "slurm" && event.labels.reason == "Not responding"
    issue: not_responding
    playbook: general
    adopt: true

  # "nodemend-agent check --drain", as Slurm's HealthCheckProgram.
  - name: adopt-agent
    when: event.name == "SlurmDrain" && event.source == "slurm" && event.labels.reason startsWith "nodemend-agent:"
    issue: health_check_failed
    playbook: general
    adopt: true
