rule_files: [../rules/nodemend.yml]
tests:
  - name: a long wait
    interval: 1m
    input_series:
      - {series: 'nodemend_slurm_partition_longest_wait_seconds{instance="gpu-1:9780", partition="train"}', values: 46800+60x20}
      - {series: 'nodemend_slurm_partition_longest_wait_seconds{instance="gpu-1:9780", partition="debug"}', values: 3600+60x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: SlurmWaitLong}
      - eval_time: 15m
        alertname: SlurmWaitLong
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning, partition: train}
            exp_annotations: {summary: A job has waited 13h 15m 0s in the partition train, command: squeue --states=PENDING --start}

  - name: a drain is forgotten after 3 days, or after 14 if it is nodemend's
    interval: 1m
    input_series:
      - {series: 'nodemend_slurm_oldest_drain_seconds{instance="gpu-1:9780", owner="other"}', values: 172800x20 345600x20}
      - {series: 'nodemend_slurm_oldest_drain_seconds{instance="gpu-1:9780", owner="nodemend"}', values: 604800x20 1296000x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmDrainForgotten}
      - eval_time: 40m
        alertname: SlurmDrainForgotten
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning, owner: other}
            exp_annotations: {summary: A node has been out of service for 4d 0h 0m 0s, command: nodemend status}
          - exp_labels: {nodemend: notice, severity: warning, owner: nodemend}
            exp_annotations: {summary: A node has been out of service for 15d 0h 0m 0s, command: nodemend status}

  - name: nodemend is down once no instance answers
    interval: 1m
    input_series:
      - {series: 'up{job="nodemend", instance="gpu-1:9780"}', values: 0x20}
      - {series: 'up{job="nodemend", instance="gpu-2:9780"}', values: 1x10 0x9}
    alert_rule_test:
      - {eval_time: 15m, alertname: NodemendDown}
      - eval_time: 16m
        alertname: NodemendDown
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: critical}
            exp_annotations: {summary: "nodemend does not answer, so no fault is being dealt with", command: nodemend status}

  - name: nodemend is not scraped until its job is added
    interval: 1m
    input_series:
      - {series: 'up{job="nodemend", instance="gpu-1:9780"}', values: _x20 1x10}
    alert_rule_test:
      - eval_time: 16m
        alertname: NodemendNotScraped
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning, job: nodemend}
            exp_annotations:
              summary: Prometheus has no job nodemend, so if nodemend stops, its faults reach nobody and nobody is told
              command: add the job nodemend to scrape_configs
      - {eval_time: 25m, alertname: NodemendNotScraped}

  - name: a restart or two are fine, and a loop is not
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="nodemend", instance="gpu-1:9780"}', values: 1x9 2x9 3x39 4+1x9}
      - {series: 'process_start_time_seconds{job="node", instance="gpu-1:9100"}', values: 1+1x70}
    alert_rule_test:
      - {eval_time: 25m, alertname: NodemendRestarting}
      - eval_time: 65m
        alertname: NodemendRestarting
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: critical}
            exp_annotations: {summary: "nodemend keeps restarting", command: journalctl -u nodemend}

  - name: a link that stays down
    interval: 1m
    input_series:
      - {series: 'nodemend_link_up{instance="gpu-1:9780", link="slurm"}', values: 0x5 1x4 0x20}
      - {series: 'nodemend_link_up{instance="gpu-1:9780", link="nats"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: NodemendLinkDown}
      - eval_time: 21m
        alertname: NodemendLinkDown
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning, link: "slurm"}
            exp_annotations: {summary: "nodemend does not get through to slurm", command: nodemend status}

  - name: alerts that name no node, but not those that match no rule
    interval: 1m
    input_series:
      - {series: 'nodemend_events_total{instance="gpu-1:9780", fate="unknown_node"}', values: 0x10 1x10}
      - {series: 'nodemend_events_total{instance="gpu-1:9780", fate="unmatched"}', values: 0+5x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: NodemendEventsUnused}
      - eval_time: 12m
        alertname: NodemendEventsUnused
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning, fate: "unknown_node"}
            exp_annotations: {summary: "Events led to nothing, as unknown_node, so a fault may go unmended", command: nodemend status}

  - name: webhooks that keep failing, but not one that fails once
    interval: 1m
    input_series:
      - {series: 'nodemend_webhook_requests_total{instance="gpu-1:9780", code="503"}', values: 1x2 2x30 3+1x20}
      - {series: 'nodemend_webhook_requests_total{instance="gpu-1:9780", code="200"}', values: 0+5x55}
    alert_rule_test:
      - {eval_time: 19m, alertname: NodemendWebhooksFailing}
      - eval_time: 50m
        alertname: NodemendWebhooksFailing
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning, code: "503"}
            exp_annotations: {summary: "nodemend keeps answering webhooks with 503", command: journalctl -u nodemend}

  - name: a policy that stays refused
    interval: 1m
    input_series:
      - {series: 'nodemend_policy_last_reload_successful{instance="gpu-1:9780"}', values: 1x9 0x70}
    alert_rule_test:
      - {eval_time: 69m, alertname: NodemendPolicyStale}
      - eval_time: 70m
        alertname: NodemendPolicyStale
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning}
            exp_annotations: {summary: "A change to the policy has not gone live", command: nodemend status}

  - name: a pause that is forgotten
    interval: 5m
    input_series:
      - {series: 'nodemend_paused{instance="gpu-1:9780"}', values: 1x150}
    alert_rule_test:
      - {eval_time: 11h, alertname: NodemendPausedLong}
      - eval_time: 12h
        alertname: NodemendPausedLong
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning}
            exp_annotations: {summary: "nodemend is still paused, so nothing is mended", command: nodemend status}

  - name: drains that no incident holds
    interval: 1m
    input_series:
      - {series: 'nodemend_nodes_orphaned{instance="gpu-1:9780"}', values: 0x9 2x40}
    alert_rule_test:
      - {eval_time: 39m, alertname: NodemendNodesOrphaned}
      - eval_time: 40m
        alertname: NodemendNodesOrphaned
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: warning}
            exp_annotations: {summary: "Nodes are drained under nodemend's tag, and no incident will return them", command: nodemend status}

  - name: a take-over pages nobody, and two standbys do
    interval: 1m
    input_series:
      - {series: 'nodemend_acting{instance="a:9780"}', values: 1x4 0x20}
      - {series: 'nodemend_acting{instance="b:9780"}', values: 0x5 1x9 0x9}
    alert_rule_test:
      - {eval_time: 8m, alertname: NodemendNoneActs}
      - eval_time: 18m
        alertname: NodemendNoneActs
        exp_alerts:
          - exp_labels: {nodemend: notice, severity: critical}
            exp_annotations: {summary: "No nodemend holds the lease, so no fault is being dealt with", command: nodemend doctor}
