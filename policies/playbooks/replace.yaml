# Faults that a reboot would only hide. The node's own evidence must back the alert before a report.
rank: 100
confirm: [xids, gpu-count, fabric-manager, nvlink]
remedies:
  - - name: replace
      with: {category: HpcGenericFailure}
      by_issue:
        XID79: {category: XID79FallenOffBus}
        XID95: {category: XID95UncontainedECCError}
        FabricManager_error: {category: NvLink}
verify: [xids, gpu-count, fabric-manager, nvlink, ib-links, health]
