# yaml-language-server: $schema=../../schemas/rules.json
# What a machine's past means for its next fault. To see it or start it afresh: nodemend history NODE.
rules:
  # The lower rungs have not lasted on this host. The checks must still fail before it is reported.
  - name: third-fault-in-14-days
    when: count(history.host, .days < 14 && len(.remedies) > 0) >= 2
    skip_to: replace

  # The cloud has handed out a host that was reported. status flags it; this also drains and tests it.
  - name: reported-host-returned
    enabled: false
    when: event.name == "ReportedHostReturned" && event.source == "history"
    issue: reported_host
    playbook: gpu-degraded
