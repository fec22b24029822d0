rules:
  - name: scratch-full
    when: event.name == "DiskAlmostFull" && event.labels.mountpoint == "/scratch"
    issue: scratch_full
    playbook: scratch
