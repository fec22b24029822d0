scenarios:
  - name: a test of a false alarm still passes at a site that skips the check which would tell
    files: {checks.yaml: "skip: [gemm]"}
    timeline:
      - {node: gpu-1, alert: GPUPerformanceDegraded}
      - {at: 20m, node: gpu-1, expect: {actions: [drain, undrain]}}
      - {node: gpu-1, expect: {actions: [drain], drained: true, state: attention}}
