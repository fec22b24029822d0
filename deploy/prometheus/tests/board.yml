rule_files: [../rules/board.yml]
tests:
  - name: a GPU that has lost lanes fires, and one that never had them does not
    interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_PCIE_LINK_WIDTH{Hostname="gpu-1", gpu="0"}', values: 16x30}
      - {series: 'DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH{Hostname="gpu-1", gpu="0"}', values: 16x30}
      - {series: 'DCGM_FI_DEV_PCIE_LINK_WIDTH{Hostname="gpu-1", gpu="1"}', values: 16 8x14 16x14}
      - {series: 'DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH{Hostname="gpu-1", gpu="1"}', values: 16x30}
      # A slot of 8 lanes, and another model.
      - {series: 'DCGM_FI_DEV_PCIE_LINK_WIDTH{Hostname="gpu-1", gpu="2"}', values: 8x30}
      - {series: 'DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH{Hostname="gpu-1", gpu="2"}', values: 8x30}
      - {series: 'DCGM_FI_DEV_PCIE_LINK_WIDTH{Hostname="gpu-1", gpu="3", modelName="T4"}', values: 8x30}
      - {series: 'DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH{Hostname="gpu-1", gpu="3", modelName="T4"}', values: 16x30}
      # One lane by design, and a VM that shows none.
      - {series: 'DCGM_FI_DEV_PCIE_LINK_WIDTH{Hostname="gpu-2", gpu="0"}', values: 1x30}
      - {series: 'DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH{Hostname="gpu-2", gpu="0"}', values: 16x30}
      - {series: 'DCGM_FI_DEV_PCIE_LINK_WIDTH{Hostname="gpu-2", gpu="1"}', values: 0x30}
      - {series: 'DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH{Hostname="gpu-2", gpu="1"}', values: 16x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: PCIeLinkNarrow}
      - eval_time: 12m
        alertname: PCIeLinkNarrow
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: warning, Hostname: gpu-1, gpu: "1"}
            exp_annotations: {summary: "GPU 1 has a PCIe link of x8, which is narrower than the others'"}
      - {eval_time: 20m, alertname: PCIeLinkNarrow}

  - name: an uncorrectable error fires until the reboot, and a corrected one never does
    interval: 1m
    input_series:
      - {series: 'node_edac_uncorrectable_errors_total{instance="gpu-1:9100", controller="0"}', values: 0x10}
      - {series: 'node_edac_uncorrectable_errors_total{instance="gpu-1:9100", controller="1"}', values: 0 0 2x3 0x4}
      - {series: 'node_edac_correctable_errors_total{instance="gpu-2:9100", controller="0"}', values: 0+9x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: HostMemoryError}
      - eval_time: 2m
        alertname: HostMemoryError
        exp_alerts:
          - exp_labels: {nodemend: fault, severity: critical, instance: "gpu-1:9100"}
            exp_annotations: {summary: "Uncorrectable errors in host memory since the boot: 2"}
      - {eval_time: 8m, alertname: HostMemoryError}
