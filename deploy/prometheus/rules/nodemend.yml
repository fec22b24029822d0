# Notices from nodemend's /metrics, for what Slurm's own metrics lack and on nodemend itself.
groups:
  - name: nodemend-itself
    rules:
      - alert: SlurmWaitLong
        expr: max by (cluster, partition) (nodemend_slurm_partition_longest_wait_seconds) > 12 * 3600
        for: 15m
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: A job has waited {{ $value | humanizeDuration }} in the partition {{ $labels.partition }}
          command: squeue --states=PENDING --start

      # nodemend says itself when one of its drains needs a person, and a replacement may take a week.
      - alert: SlurmDrainForgotten
        expr: |
          max by (cluster, owner) (
            nodemend_slurm_oldest_drain_seconds{owner!="nodemend"} > 3 * 86400
            or nodemend_slurm_oldest_drain_seconds > 14 * 86400)
        for: 15m
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: A node has been out of service for {{ $value | humanizeDuration }}
          command: nodemend status

      - alert: NodemendDown
        expr: max by (cluster) (up{job="nodemend"}) == 0
        for: 5m
        labels: {nodemend: notice, severity: critical}
        annotations:
          summary: nodemend does not answer, so no fault is being dealt with
          command: nodemend status

      # Without this, nobody would learn that NodemendDown cannot fire.
      - alert: NodemendNotScraped
        expr: absent(up{job="nodemend"})
        for: 15m
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: Prometheus has no job nodemend, so if nodemend stops, its faults reach nobody and nobody is told
          command: add the job nodemend to scrape_configs

      - alert: NodemendNoneActs
        expr: max by (cluster) (nodemend_acting) == 0
        for: 2m
        labels: {nodemend: notice, severity: critical}
        annotations:
          summary: No nodemend holds the lease, so no fault is being dealt with
          command: nodemend doctor

      - alert: NodemendRestarting
        expr: max by (cluster) (changes(process_start_time_seconds{job="nodemend"}[30m])) > 3
        labels: {nodemend: notice, severity: critical}
        annotations:
          summary: nodemend keeps restarting
          command: journalctl -u nodemend

      - alert: NodemendLinkDown
        expr: min by (cluster, link) (nodemend_link_up) == 0
        for: 10m
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: nodemend does not get through to {{ $labels.link }}
          command: nodemend status

      - alert: NodemendEventsUnused
        expr: sum by (cluster, fate) (increase(nodemend_events_total{fate=~"unknown_node|unknown_rack|unknown_filesystem|rejected|rule_error"}[1h])) > 0
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: Events led to nothing, as {{ $labels.fate }}, so a fault may go unmended
          command: nodemend status

      - alert: NodemendWebhooksFailing
        expr: sum by (cluster, code) (increase(nodemend_webhook_requests_total{code!~"2.."}[10m])) > 0
        for: 15m
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: nodemend keeps answering webhooks with {{ $labels.code }}
          command: journalctl -u nodemend

      - alert: NodemendPolicyStale
        expr: min by (cluster) (nodemend_policy_last_reload_successful) == 0
        for: 1h
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: A change to the policy has not gone live
          command: nodemend status

      - alert: NodemendPausedLong
        expr: max by (cluster) (nodemend_paused) == 1
        for: 12h
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: nodemend is still paused, so nothing is mended
          command: nodemend status

      - alert: NodemendNodesOrphaned
        expr: max by (cluster) (nodemend_nodes_orphaned) > 0
        for: 30m
        labels: {nodemend: notice, severity: warning}
        annotations:
          summary: Nodes are drained under nodemend's tag, and no incident will return them
          command: nodemend status
