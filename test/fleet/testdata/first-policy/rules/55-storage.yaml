# yaml-language-server: $schema=../../schemas/rules.json
# These need storage.mounts in checks.yaml.
rules:
  - name: storage-client
    when: event.name == "StorageUnhealthy" && event.node != ""
    issue: storage_unhealthy
    playbook: storage

  # The host is none of Slurm's.
  - name: storage-login
    when: event.name == "StorageUnhealthy"
    scope: filesystem
    issue: login_storage_unhealthy
    playbook: login-storage

  # The storage check raises this when it finds that no one client is to blame.
  - name: filesystem
    when: event.name == "FilesystemUnhealthy"
    scope: filesystem
    issue: filesystem_unhealthy
    playbook: filesystem
