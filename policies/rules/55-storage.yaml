# These need storage.mounts in checks.yaml.
rules:
  - name: storage-client
    when: event.name == "StorageUnhealthy" && event.node != ""
    issue: storage_unhealthy
    playbook: storage
    seen_by: [storage]

  # The host is none of Slurm's.
  - name: storage-login
    when: event.name == "StorageUnhealthy"
    scope: filesystem
    issue: login_storage_unhealthy
    playbook: login-storage
    seen_by: [storage]

  # The storage check raises this when it finds that no one client is to blame.
  - name: filesystem
    when: event.name == "FilesystemUnhealthy"
    scope: filesystem
    issue: filesystem_unhealthy
    playbook: filesystem
    seen_by: [storage]
