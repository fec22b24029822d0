# Faults that node_exporter shows. Most ask whether the thing worked a while ago, since an unused
# port and a read-only data set look broken from the start.
groups:
  - name: nodemend-host
    rules:
      # Ports that carry no job's traffic. On Azure, mlx5_an* is the Ethernet adapter, which the host takes away
      # for maintenance. The bridges to an HGX B200's NVSwitches are ConnectX ports whose counters can never be
      # read, on a node whose other ports have counters.
      - record: port:outside_fabric:info
        expr: |
          group by (cluster, instance, device, port) (
            (node_infiniband_physical_state_id{device=~"mlx5_an.*"} or node_infiniband_state_id{device=~"mlx5_an.*"}
              or node_infiniband_link_downed_total{device=~"mlx5_an.*"})
            or
            (node_infiniband_physical_state_id{device=~"mlx5_[0-9]+|ibp.*"} or node_infiniband_state_id{device=~"mlx5_[0-9]+|ibp.*"})
            unless last_over_time(node_infiniband_link_downed_total[6h])
            and on (cluster, instance) node_infiniband_link_downed_total)

      # State 4 is active. CycleCloud keeps only the physical state, where 5 is a link. A port is in use if it
      # had a link lately, or has lost one or received data in this boot. RoCE and EFA may count no lost links.
      - alert: IBPortDown
        expr: |
          max by (cluster, node, Hostname, hostname, nodename, instance, device, port) (
            (
              node_infiniband_state_id < 4
              and
              (max_over_time(node_infiniband_state_id[6h]) >= 4
                or node_infiniband_link_downed_total > 0 or node_infiniband_port_data_received_bytes_total > 0)
              or
              (node_infiniband_physical_state_id > 0 != 5 unless node_infiniband_state_id)
              and
              (max_over_time(node_infiniband_physical_state_id[6h]) >= 5
                or node_infiniband_link_downed_total > 0 or node_infiniband_port_data_received_bytes_total > 0)
            )
            unless on (cluster, instance, device, port) port:outside_fabric:info)
        for: 3m
        labels: {nodemend: fault, severity: critical}
        annotations:
          summary: Port {{ $labels.port }} of {{ $labels.device }} is down

      # As ib_flapping in checks.yaml. increase() would round two drops up to three. Links drop during
      # a boot, which may or may not reset the counter, so the window must lie well after the last one.
      # The counter stops at 255 and RoCE may not count, so the drops that scrapes see are counted too.
      - alert: IBPortFlapping
        expr: |
          max by (cluster, node, Hostname, hostname, nodename, instance, device, port) (
            (
              node_infiniband_link_downed_total - min_over_time(node_infiniband_link_downed_total[3h]) >= 3
              or
              resets((node_infiniband_physical_state_id == bool 5)[3h:30s]) >= 3
            )
            unless on (cluster, instance, device, port) port:outside_fabric:info
            and on (cluster, instance)
            time() - node_boot_time_seconds > 3 * 3600 + 600)
        labels: {nodemend: fault, severity: warning}
        annotations:
          summary: Port {{ $labels.port }} of {{ $labels.device }} lost its link {{ $value }} times in 3 hours

      # Needs --collector.systemd. Where FabricManager runs in the rack, the node's unit never starts.
      - alert: FabricManagerError
        expr: |
          max by (cluster, node, Hostname, hostname, nodename, instance) (
            node_systemd_unit_state{name="nvidia-fabricmanager.service", state="failed"} == 1)
        for: 5m
        labels: {nodemend: fault, severity: critical, cause: service_failed}
        annotations:
          summary: nvidia-fabricmanager has failed

      # The error of a mount that node_exporter may not read is there from the start.
      - alert: StorageUnhealthy
        expr: |
          max by (cluster, node, Hostname, hostname, nodename, instance, mountpoint) (
            node_filesystem_device_error{fstype=~"lustre|gpfs|beegfs|wekafs|ceph|nfs4?", mountpoint!~"/var/lib/kubelet/.*"} == 1
            and on (cluster, instance, mountpoint)
            min_over_time(node_filesystem_device_error{fstype=~"lustre|gpfs|beegfs|wekafs|ceph|nfs4?"}[6h]) == 0)
        for: 3m
        labels: {nodemend: fault, severity: critical, cause: not_answering}
        annotations:
          summary: "{{ $labels.mountpoint }} does not answer"

      - alert: StorageUnhealthy
        expr: |
          max by (cluster, node, Hostname, hostname, nodename, instance, mountpoint) (
            node_filesystem_readonly{fstype=~"lustre|gpfs|beegfs|wekafs|ceph|nfs4?", mountpoint!~"/var/lib/kubelet/.*"} == 1
            and on (cluster, instance, mountpoint)
            min_over_time(node_filesystem_readonly{fstype=~"lustre|gpfs|beegfs|wekafs|ceph|nfs4?"}[6h]) == 0)
        for: 3m
        labels: {nodemend: fault, severity: critical, cause: read_only}
        annotations:
          summary: "{{ $labels.mountpoint }} has turned read-only"

      # NFS is left out, since an automounter unmounts it when it is not in use. CycleCloud keeps only
      # a mount's sizes, which also go when it stops answering.
      - alert: StorageUnhealthy
        expr: |
          count by (cluster, node, Hostname, hostname, nodename, instance, mountpoint) (
            last_over_time(node_filesystem_device_error{fstype=~"lustre|gpfs|beegfs|wekafs|ceph", mountpoint!~"/var/lib/kubelet/.*"}[6h])
            unless on (cluster, instance, mountpoint)
            node_filesystem_device_error{fstype=~"lustre|gpfs|beegfs|wekafs|ceph"})
          and on (cluster, instance)
          node_scrape_collector_success{collector="filesystem"} == 1
          or
          count by (cluster, node, Hostname, hostname, nodename, instance, mountpoint) (
            last_over_time(node_filesystem_size_bytes{fstype=~"lustre|gpfs|beegfs|wekafs|ceph", mountpoint!~"/var/lib/kubelet/.*"}[6h])
            unless on (cluster, instance, mountpoint)
            (node_filesystem_size_bytes{fstype=~"lustre|gpfs|beegfs|wekafs|ceph"} or node_filesystem_device_error{fstype=~"lustre|gpfs|beegfs|wekafs|ceph"}))
          and on (cluster, instance)
          node_filesystem_size_bytes
        for: 5m
        labels: {nodemend: fault, severity: critical, cause: not_mounted}
        annotations:
          summary: "{{ $labels.mountpoint }} is no longer mounted"

      # Where no metric says that a filesystem is writable, a change in its free space shows it.
      - alert: StorageUnhealthy
        expr: |
          min by (cluster, node, Hostname, hostname, nodename, instance, mountpoint) (
            (
              node_filesystem_avail_bytes / node_filesystem_size_bytes < 0.01
              or
              node_filesystem_files_free / node_filesystem_files < 0.01
            )
            and
            (
              node_filesystem_readonly{fstype=~"lustre|gpfs|beegfs|wekafs|ceph|nfs4?", mountpoint!~"/var/lib/kubelet/.*"} == 0
              or
              changes(node_filesystem_avail_bytes{fstype=~"lustre|gpfs|beegfs|wekafs|ceph|nfs4?", mountpoint!~"/var/lib/kubelet/.*"}[6h]) > 0
              unless node_filesystem_readonly
            ))
        for: 10m
        labels: {nodemend: fault, severity: critical, cause: full}
        annotations:
          summary: "{{ $labels.mountpoint }} has less than 1% of its space or inodes left"
