rule_files: [../rules/host.yml]
tests:
  - name: a port that was in use is down, but not an unused one, a brief drop or Azure's Ethernet adapter
    interval: 1m
    input_series:
      - {series: 'node_infiniband_state_id{instance="gpu-1:9100", device="mlx5_ib0", port="1"}', values: 4x4 1x15}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1:9100", device="mlx5_ib0", port="1"}', values: 5x4 2x15}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1:9100", device="mlx5_ib0", port="1"}', values: 0x20}
      # It went down before Prometheus first saw it.
      - {series: 'node_infiniband_state_id{instance="gpu-1:9100", device="mlx5_ib1", port="1"}', values: 1x20}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1:9100", device="mlx5_ib1", port="1"}', values: 2x20}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1:9100", device="mlx5_ib1", port="1"}', values: 1x20}
      - {series: 'node_infiniband_state_id{instance="gpu-2:9100", device="mlx5_ib0", port="2"}', values: 1x20}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-2:9100", device="mlx5_ib0", port="2"}', values: 0x20}
      - {series: 'node_infiniband_state_id{instance="gpu-2:9100", device="mlx5_ib1", port="1"}', values: 4x8 1 2 4x9}
      - {series: 'node_infiniband_state_id{instance="gpu-2:9100", device="mlx5_an0", port="1"}', values: 4x4 1x15}
    alert_rule_test:
      - {eval_time: 2m, alertname: IBPortDown}
      - eval_time: 10m
        alertname: IBPortDown
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: critical, instance: "gpu-1:9100", device: mlx5_ib0, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_ib0 is down}
          - exp_labels: {nodemend: fault, severity: critical, instance: "gpu-1:9100", device: mlx5_ib1, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_ib1 is down}

  - name: three drops are flapping, but not two, old ones, or those of a boot
    interval: 10m
    input_series:
      - {series: 'node_boot_time_seconds{instance="gpu-1:9100"}', values: -86400x40}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1:9100", device="mlx5_ib0", port="1"}', values: 5 6 7 8x37}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1:9100", device="mlx5_ib1", port="1"}', values: 5 5 6 7x37}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1:9100", device="mlx5_ib2", port="1"}', values: 200x40}
      # Somebody cleared the counter.
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1:9100", device="mlx5_ib3", port="1"}', values: 9 9 0 1x37}
      - {series: 'node_boot_time_seconds{instance="gpu-2:9100"}', values: -86400 -86400 1100x38}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-2:9100", device="mlx5_ib0", port="1"}', values: 0 0 4x38}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBPortFlapping}
      - eval_time: 30m
        alertname: IBPortFlapping
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: warning, instance: "gpu-1:9100", device: mlx5_ib0, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_ib0 lost its link 3 times in 3 hours}
      - {eval_time: 3h30m, alertname: IBPortFlapping}

  - name: a port is down by its physical state alone, also on RoCE and EFA, but not an unused one or an NVSwitch bridge
    interval: 1m
    input_series:
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_ib0", port="1"}', values: 5x4 2x15}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1", device="mlx5_ib0", port="1"}', values: 0x4 1x15}
      # Never cabled.
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_ib1", port="1"}', values: 3x20}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1", device="mlx5_ib1", port="1"}', values: 0x20}
      # A bridge, whose counters cannot be read.
      - {series: 'node_infiniband_state_id{instance="gpu-1", device="mlx5_2", port="1"}', values: 4x4 1x15}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_2", port="1"}', values: 5x4 2x15}
      # An adapter that died, and took its counters along.
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_3", port="1"}', values: 5x4 3x15}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1", device="mlx5_3", port="1"}', values: 0x4 stale}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_an0", port="1"}', values: 5x4 3x15}
      # Cabled to a fabric with no subnet manager, and never used.
      - {series: 'node_infiniband_state_id{instance="gpu-1", device="mlx5_4", port="1"}', values: 2x20}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_4", port="1"}', values: 5x20}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1", device="mlx5_4", port="1"}', values: 0x20}
      # RoCE that carried traffic, and went down before Prometheus first saw it.
      - {series: 'node_infiniband_physical_state_id{instance="gpu-2", device="mlx5_bond_0", port="1"}', values: 3x20}
      - {series: 'node_infiniband_port_data_received_bytes_total{instance="gpu-2", device="mlx5_bond_0", port="1"}', values: 9000x20}
      # EFA has no counters.
      - {series: 'node_infiniband_physical_state_id{instance="gpu-3", device="rdmap79s0", port="1"}', values: 5x20}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-3", device="rdmap80s0", port="1"}', values: 5x4 3x15}
    alert_rule_test:
      - eval_time: 10m
        alertname: IBPortDown
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: critical, instance: gpu-1, device: mlx5_ib0, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_ib0 is down}
          - exp_labels: {nodemend: fault, severity: critical, instance: gpu-1, device: mlx5_3, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_3 is down}
          - exp_labels: {nodemend: fault, severity: critical, instance: gpu-2, device: mlx5_bond_0, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_bond_0 is down}
          - exp_labels: {nodemend: fault, severity: critical, instance: gpu-3, device: rdmap80s0, port: "1"}
            exp_annotations: {summary: Port 1 of rdmap80s0 is down}

  - name: drops count by the port's state where the counter is full or does not count, but not a bridge's
    interval: 1m
    input_series:
      - {series: 'node_boot_time_seconds{instance="gpu-1"}', values: -86400x20}
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1", device="mlx5_0", port="1"}', values: 255x20}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_0", port="1"}', values: 5 2 5 2 5 2 5x14}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="bnxt_re0", port="1"}', values: 5 3 5 3 5 3 5x14}
      # Two drops, each through several states.
      - {series: 'node_infiniband_link_downed_total{instance="gpu-1", device="mlx5_1", port="1"}', values: 255x20}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_1", port="1"}', values: 5 3 2 4 5 3 2 4 5x12}
      - {series: 'node_infiniband_physical_state_id{instance="gpu-1", device="mlx5_2", port="1"}', values: 5 2 5 2 5 2 5x14}
    alert_rule_test:
      - eval_time: 15m
        alertname: IBPortFlapping
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: warning, instance: gpu-1, device: mlx5_0, port: "1"}
            exp_annotations: {summary: Port 1 of mlx5_0 lost its link 3 times in 3 hours}
          - exp_labels: {nodemend: fault, severity: warning, instance: gpu-1, device: bnxt_re0, port: "1"}
            exp_annotations: {summary: Port 1 of bnxt_re0 lost its link 3 times in 3 hours}

  - name: a mount goes away or fills up by its sizes alone, but not a full data set or an exporter that is down
    interval: 1m
    input_series:
      - {series: 'node_filesystem_size_bytes{instance="gpu-1", fstype="ext4", mountpoint="/"}', values: 1000x20}
      - {series: 'node_filesystem_size_bytes{instance="gpu-1", fstype="lustre", mountpoint="/data"}', values: 1000x4 stale}
      - {series: 'node_filesystem_size_bytes{instance="gpu-1", fstype="nfs", mountpoint="/home"}', values: 1000x20}
      - {series: 'node_filesystem_avail_bytes{instance="gpu-1", fstype="nfs", mountpoint="/home"}', values: 500x4 5x15}
      - {series: 'node_filesystem_size_bytes{instance="gpu-1", fstype="nfs", mountpoint="/datasets"}', values: 1000x20}
      - {series: 'node_filesystem_avail_bytes{instance="gpu-1", fstype="nfs", mountpoint="/datasets"}', values: 0x20}
      - {series: 'node_filesystem_size_bytes{instance="gpu-2", fstype="lustre", mountpoint="/data"}', values: 1000x4 stale}
    alert_rule_test:
      - eval_time: 15m
        alertname: StorageUnhealthy
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: critical, cause: not_mounted, instance: gpu-1, mountpoint: /data}
            exp_annotations: {summary: /data is no longer mounted}
          - exp_labels: {nodemend: fault, severity: critical, cause: full, instance: gpu-1, mountpoint: /home}
            exp_annotations: {summary: /home has less than 1% of its space or inodes left}

  - name: FabricManager has failed, also from the first scrape, but not where it never starts
    interval: 1m
    input_series:
      - {series: 'node_systemd_unit_state{instance="gpu-1:9100", name="nvidia-fabricmanager.service", state="active"}', values: 1x4 0x15}
      - {series: 'node_systemd_unit_state{instance="gpu-1:9100", name="nvidia-fabricmanager.service", state="failed"}', values: 0x4 1x15}
      - {series: 'node_systemd_unit_state{instance="gpu-2:9100", name="nvidia-fabricmanager.service", state="active"}', values: 0x20}
      - {series: 'node_systemd_unit_state{instance="gpu-2:9100", name="nvidia-fabricmanager.service", state="failed"}', values: 1x20}
      - {series: 'node_systemd_unit_state{instance="gpu-3:9100", name="nvidia-fabricmanager.service", state="inactive"}', values: 1x20}
      - {series: 'node_systemd_unit_state{instance="gpu-3:9100", name="nvidia-fabricmanager.service", state="failed"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: FabricManagerError}
      - eval_time: 10m
        alertname: FabricManagerError
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: critical, cause: service_failed, instance: "gpu-1:9100"}
            exp_annotations: {summary: nvidia-fabricmanager has failed}
          - exp_labels: {nodemend: fault, severity: critical, cause: service_failed, instance: "gpu-2:9100"}
            exp_annotations: {summary: nvidia-fabricmanager has failed}

  - name: a mount stops answering, turns read-only, goes away or fills up
    interval: 1m
    input_series:
      # A newer node_exporter puts the error in a label, which starts another series.
      - {series: 'node_filesystem_device_error{instance="gpu-1:9100", fstype="lustre", mountpoint="/data"}', values: 0x4 stale}
      - {series: 'node_filesystem_device_error{instance="gpu-1:9100", fstype="lustre", mountpoint="/data", device_error="mountpoint timeout"}', values: _x5 1x15}
      - {series: 'node_scrape_collector_success{instance="gpu-1:9100", collector="filesystem"}', values: 1x20}
      - {series: 'node_filesystem_readonly{instance="gpu-2:9100", fstype="nfs4", mountpoint="/home"}', values: 0x4 1x15}
      - {series: 'node_filesystem_device_error{instance="gpu-3:9100", fstype="lustre", mountpoint="/data"}', values: 0x4 stale}
      - {series: 'node_scrape_collector_success{instance="gpu-3:9100", collector="filesystem"}', values: 1x20}
      - {series: 'node_filesystem_size_bytes{instance="gpu-3:9100", fstype="lustre", mountpoint="/data"}', values: 1000x4 stale}
      - {series: 'node_filesystem_size_bytes{instance="gpu-3:9100", fstype="ext4", mountpoint="/"}', values: 1000x20}
      - {series: 'node_filesystem_readonly{instance="gpu-4:9100", fstype="lustre", mountpoint="/data"}', values: 0x20}
      - {series: 'node_filesystem_avail_bytes{instance="gpu-4:9100", fstype="lustre", mountpoint="/data"}', values: 500x4 5x15}
      - {series: 'node_filesystem_size_bytes{instance="gpu-4:9100", fstype="lustre", mountpoint="/data"}', values: 1000x20}
      - {series: 'node_filesystem_readonly{instance="gpu-4:9100", fstype="nfs", mountpoint="/home"}', values: 0x20}
      - {series: 'node_filesystem_files_free{instance="gpu-4:9100", fstype="nfs", mountpoint="/home"}', values: 500x4 0x15}
      - {series: 'node_filesystem_files{instance="gpu-4:9100", fstype="nfs", mountpoint="/home"}', values: 1000x20}
    alert_rule_test:
      - {eval_time: 7m, alertname: StorageUnhealthy}
      - eval_time: 15m
        alertname: StorageUnhealthy
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: critical, cause: not_answering, instance: "gpu-1:9100", mountpoint: /data}
            exp_annotations: {summary: /data does not answer}
          - exp_labels: {nodemend: fault, severity: critical, cause: read_only, instance: "gpu-2:9100", mountpoint: /home}
            exp_annotations: {summary: /home has turned read-only}
          - exp_labels: {nodemend: fault, severity: critical, cause: not_mounted, instance: "gpu-3:9100", mountpoint: /data}
            exp_annotations: {summary: /data is no longer mounted}
          - exp_labels: {nodemend: fault, severity: critical, cause: full, instance: "gpu-4:9100", mountpoint: /data}
            exp_annotations: {summary: /data has less than 1% of its space or inodes left}
          - exp_labels: {nodemend: fault, severity: critical, cause: full, instance: "gpu-4:9100", mountpoint: /home}
            exp_annotations: {summary: /home has less than 1% of its space or inodes left}

  - name: mounts that only look broken
    interval: 1m
    input_series:
      - {series: 'node_scrape_collector_success{instance="gpu-1:9100", collector="filesystem"}', values: 1x20}
      - {series: 'node_filesystem_device_error{instance="gpu-1:9100", fstype="nfs4", mountpoint="/private"}', values: 1x20}
      - {series: 'node_filesystem_device_error{instance="gpu-1:9100", fstype="nfs4", mountpoint="/home/ada"}', values: 0x4 stale}
      - {series: 'node_filesystem_device_error{instance="gpu-1:9100", fstype="lustre", mountpoint="/var/lib/kubelet/pods/1/mount"}', values: 0x4 stale}
      - {series: 'node_filesystem_readonly{instance="gpu-1:9100", fstype="lustre", mountpoint="/datasets"}', values: 1x20}
      - {series: 'node_filesystem_avail_bytes{instance="gpu-1:9100", fstype="lustre", mountpoint="/datasets"}', values: 0x20}
      - {series: 'node_filesystem_size_bytes{instance="gpu-1:9100", fstype="lustre", mountpoint="/datasets"}', values: 1000x20}
      # A filesystem that counts no inodes.
      - {series: 'node_filesystem_readonly{instance="gpu-1:9100", fstype="beegfs", mountpoint="/work"}', values: 0x20}
      - {series: 'node_filesystem_files_free{instance="gpu-1:9100", fstype="beegfs", mountpoint="/work"}', values: 0x20}
      - {series: 'node_filesystem_files{instance="gpu-1:9100", fstype="beegfs", mountpoint="/work"}', values: 0x20}
      - {series: 'node_filesystem_readonly{instance="gpu-1:9100", fstype="ext4", mountpoint="/scratch"}', values: 0x4 1x15}
      # The exporter is down.
      - {series: 'node_scrape_collector_success{instance="gpu-2:9100", collector="filesystem"}', values: 1x4 stale}
      - {series: 'node_filesystem_device_error{instance="gpu-2:9100", fstype="lustre", mountpoint="/data"}', values: 0x4 stale}
    alert_rule_test:
      - {eval_time: 20m, alertname: StorageUnhealthy}
