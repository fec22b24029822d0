scenarios:
  - name: a resolved report leads to an approval, a new host, the four checks and a job
    cluster: {nodes: 4}
    timeline:
      - &xid79 {node: gpu-1, results: {xids: fail}, world: job-queued, job: 1s, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 30m, node: gpu-1, world: report-resolved, expect: {state: replacing, reserved: true}}
      - {at: 5h, node: gpu-1, expect: {state: approval, reason: must leave its host, actions: [drain, replace]}}
      - {node: gpu-1, operator: approve}
      - {at: 5h1m, node: gpu-1, expect: {state: replacing, actions: [drain, replace, deallocate]}}
      - at: 6h
        node: gpu-1
        expect:
          outcome: mended
          reserved: false
          actions: [drain, replace, deallocate, undrain, job]
          timeline: [back on other hardware, xids pass, gemm pass, nccl-pair pass, ib-pkeys pass, undrain pass]
      - {node: "gpu-[2-4]", expect: {drained: false}}

  - name: with deallocate allowed, no person is needed
    limits: &allowed {deallocate: allow}
    timeline:
      - *xid79
      - &resolved {at: 30m, node: gpu-1, world: report-resolved}
      - &back {at: 2h, node: gpu-1, expect: {outcome: mended, reserved: false, actions: [drain, replace, deallocate, undrain, job]}}

  - name: no file of the gate waives the approval of a deallocate
    files: {gate/limits.rego: "package nodemend.gate\ndecision := {\"verdict\": \"allow\", \"reason\": \"anything goes\"}"}
    never: [deallocate]
    timeline:
      - *xid79
      - *resolved
      - {at: 2h, node: gpu-1, expect: {state: approval}}

  - name: a cloud node goes down and up through Slurm, which clears its drain, and no job gets on
    cluster: {cloud_nodes: true, return_to_service: 2, poll: 10m}
    limits: *allowed
    timeline:
      - *xid79
      - *resolved
      - at: 2h
        node: gpu-1
        expect: {outcome: mended, actions: [drain, replace, deallocate, drain, undrain, job], timeline: [powered down, powering up, gemm pass]}

  - name: a reported node that power saving has shut down is brought back
    cluster: {return_to_service: 2}
    limits: *allowed
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, world: powered-down}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, replace, drain, undrain, job]}}

  - name: a node that somebody else moves is noticed, whatever nodemend was waiting for
    never: [deallocate]
    timeline:
      - {node: "gpu-[1-2]", results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - *resolved
      - {at: 1h, node: "gpu-[1-2]", world: moved}
      - {at: 2h, node: "gpu-[1-2]", expect: {outcome: mended, timeline: [back on other hardware, gemm pass]}}

  - name: a reboot on the same host is no return, though it wipes the evidence
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {at: 1h, node: gpu-1, world: boots}
      - {at: 3h, node: gpu-1, expect: {state: replacing, actions: [drain, replace], timeline: [on the same host]}}

  - name: a repair in place ends the case on the provider's word, and the checks decide
    timeline:
      - *xid79
      - {at: 1h, node: gpu-1, world: report-repaired, results: {xids: pass, gemm: fail}}
      - {at: 2h, node: gpu-1, expect: {state: replacing, actions: [drain, replace, replace], timeline: [back from its repair]}}
      - {node: gpu-1, world: report-repaired, results: {gemm: pass}}
      - {at: 3h, node: gpu-1, expect: {outcome: mended}}

  - name: a VM that comes back on the same host goes to a person, and is not moved in a loop
    limits: *allowed
    timeline:
      - *xid79
      - {node: gpu-1, world: keeps-its-host}
      - *resolved
      - {at: 1d, node: gpu-1, expect: {state: attention, actions: [drain, replace, deallocate], timeline: [on the same host]}}
      - {node: gpu-1, world: [next-hosts-good, moved]}
      - {at: 25h, node: gpu-1, expect: {outcome: mended}}

  - name: a bad replacement is reported in the category of its own failure, and the third host is good
    limits: *allowed
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, world: next-hosts-bad, results: {xids: pass, ib-links: fail}}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {state: replacing, reason: IBPortDown, actions: [drain, replace, deallocate, replace]}}
      - {node: gpu-1, world: [next-hosts-good, report-resolved]}
      - {at: 3h, node: gpu-1, expect: {outcome: mended, actions: [drain, replace, deallocate, replace, deallocate, undrain, job]}}

  - name: replacements that keep failing end with a person
    limits: {deallocate: allow, replace: {max: 100}}
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, world: next-hosts-bad, results: {xids: pass, gemm: fail}}
      - *resolved
      - {at: 2h, node: gpu-1, world: report-resolved}
      - {at: 3d, node: gpu-1, expect: {state: attention, reason: still fails after 2 reports, actions: [drain, replace, deallocate, replace, deallocate]}}
      - {node: gpu-1, results: {gemm: pass}, operator: retry}
      - {at: 4d, node: gpu-1, expect: {outcome: mended}}

  - name: a replacement whose check cannot tell is neither returned nor reported
    limits: *allowed
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, world: next-hosts-bad, results: {xids: pass, gemm: unknown}}
      - *resolved
      - {at: 1d, node: gpu-1, expect: {state: attention, reason: gemm, actions: [drain, replace, deallocate]}}

  - name: an alert that came while it was away is checked on the new hardware, and reports nothing by itself
    limits: *allowed
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: NodeUnhealthy}
      - {at: 20m, node: gpu-1, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, reboot, replace, deallocate, undrain]}}

  - name: a node that was dead when it was reported comes back
    cluster: {survey: 1s}
    limits: *allowed
    timeline:
      - {at: 5m, node: gpu-1, world: [dies, will-not-boot], alert: {name: GPUXidError, labels: {xid: "79"}}}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, replace, deallocate, undrain]}}

  - name: the move waits for the node's jobs
    limits: *allowed
    timeline:
      - {node: gpu-1, job: 3h, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {state: approval, reason: deallocate has waited, actions: [drain, replace]}}
      - {at: 4h, node: gpu-1, expect: {outcome: mended}}

  - name: a pause holds the move back
    limits: *allowed
    timeline:
      - *xid79
      - {at: 10m, operator: pause, reason: an upgrade}
      - *resolved
      - {at: 1h, node: gpu-1, expect: {state: waiting, reason: paused, actions: [drain, replace]}}
      - {operator: unpause}
      - *back

  - name: a crash before the deallocation moves the VM once
    limits: *allowed
    timeline: [*xid79, {crash: {before: deallocate}}, *resolved, *back]

  - name: a crash after the deallocation moves the VM once
    limits: *allowed
    timeline: [*xid79, {crash: {after: deallocate}}, *resolved, *back]

  - name: restarts at every stage lose nothing
    cluster: {boot: 10m}
    timeline:
      - *xid79
      - {at: 10m, restart: enforce}
      - *resolved
      - {at: 40m, restart: enforce}
      - {node: gpu-1, operator: approve}
      - {at: 45m, restart: enforce}
      - {at: 51m, restart: enforce}
      - *back

  - name: a move waits out a cloud that is away, on its one approval
    timeline:
      - *xid79
      - *resolved
      - {at: 40m, node: gpu-1, world: cloud-away, operator: approve}
      - {at: 1h, node: gpu-1, world: cloud-back, expect: {reason: cloud is away}}
      - *back

  - name: a VM that does not come back tells a person, and is still noticed when it does
    limits: *allowed
    timeline:
      - *xid79
      - {node: gpu-1, boot: 5h}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {state: attention, reason: on its way back}}
      - {at: 7h, node: gpu-1, expect: {outcome: mended, actions: [drain, replace, deallocate, undrain, job]}}

  - name: a rejected report goes to a person, whose retry makes a new one
    timeline:
      - *xid79
      - {at: 30m, node: gpu-1, world: report-rejected}
      - {at: 1d, node: gpu-1, expect: {state: attention, reason: rejected, actions: [drain, replace]}}
      - {node: gpu-1, operator: retry, expect: {state: replacing, actions: [drain, replace, replace]}}

  - name: a report that the cloud drops is made again, within the limit
    limits: {replace: {max: 1}}
    timeline:
      - *xid79
      - {at: 30m, node: gpu-1, world: report-throttled}
      - {at: 12h, node: gpu-1, expect: {state: attention, reason: replace allows 1, actions: [drain, replace]}}
      - {at: 25h, node: gpu-1, expect: {state: replacing, actions: [drain, replace, replace]}}

  - name: a person who takes the node over during the approval ends the case
    never: [deallocate]
    timeline:
      - *xid79
      - *resolved
      - {at: 1h, node: gpu-1, world: drained, reason: mine}
      - {at: 2h, node: gpu-1, expect: {outcome: taken_over, reserved: false}}

  - name: undrain during the approval runs the checks, and the case goes on if they fail
    timeline:
      - *xid79
      - *resolved
      - {at: 1h, node: gpu-1, operator: undrain}
      - {at: 2h, node: gpu-1, expect: {state: approval, actions: [drain, replace]}}

  - name: replace --done runs the four checks after a repair in place
    timeline:
      - *xid79
      - {at: 1h, node: gpu-1, operator: {do: replace, done: true, dry_run: true, says: [gemm, nccl-pair, ib-pkeys]}}
      - {node: gpu-1, results: {xids: pass}, operator: {do: replace, done: true}}
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, replace, undrain, job], timeline: [gemm pass, nccl-pair pass]}}

  - name: replace --done on new hardware that is bad makes the next report
    timeline:
      - *xid79
      - {at: 1h, node: gpu-1, world: swapped, operator: {do: replace, done: true}}
      - {node: gpu-1, results: {nccl: fail, ib-pkeys: fail}}
      - {at: 2h, node: gpu-1, expect: {state: replacing, actions: [drain, replace, replace], timeline: [back on other hardware]}}

  - name: replace --done on a host that still fails takes its report up again
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, operator: {do: replace, done: true}}
      - {at: 2h, node: gpu-1, expect: {state: replacing, actions: [drain, replace]}}

  - name: replace --done while the node still boots reports nothing again
    cluster: {boot: 30m}
    timeline:
      - *xid79
      - *resolved
      - {at: 40m, node: gpu-1, world: moved}
      - {at: 41m, node: gpu-1, operator: {do: replace, done: true}}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, replace, undrain, job]}}

  - name: a VM that has started anew is not moved until its host has been read
    limits: *allowed
    never: [deallocate]
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, world: [moved, transport-away]}
      - *resolved
      - {at: 7h, node: gpu-1, world: transport-back, expect: {state: attention, reason: has not been read}}
      - {at: 8h, node: gpu-1, expect: {outcome: mended}}

  - name: a retry on a host that the cloud has given up moves the VM again, though its checks would pass
    limits: *allowed
    timeline:
      - {node: gpu-1, results: {xids: {verdict: fail, until: reboot}}, world: keeps-its-host, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - *resolved
      - {at: 2h, node: gpu-1, world: next-hosts-good, operator: retry}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, replace, deallocate, deallocate, undrain]}}

  - name: an incident that ends in mid-move says that the machine is off
    limits: *allowed
    timeline:
      - *xid79
      - {node: gpu-1, results: {deallocate: {takes: 5m}}}
      - *resolved
      - {at: 40m, operator: pause, reason: an upgrade}
      - {at: 1h, node: gpu-1, operator: {do: cancel, says: [cancel once more]}, expect: {reason: may be stopped}}
      - {node: gpu-1, operator: {do: cancel, says: [may be stopped]}}
      - {at: 2h, node: gpu-1, expect: {outcome: cancelled, reason: has not been started again}}

  - name: a policy that says nothing of replacements gives new hardware only its playbook's checks
    files: {checks.yaml: "skip: []"}
    limits: *allowed
    timeline:
      - *xid79
      - *resolved
      - {at: 2h, node: gpu-1, expect: {outcome: mended, total: {drain: 1}}}

  - name: replace --done with no cloud, and on a node that somebody else drained
    cluster: {cloud: false}
    timeline:
      - {node: gpu-1, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: "79"}}}
      - {node: gpu-2, world: drained, reason: new baseboard}
      - {node: gpu-4, operator: replace}
      - {at: 1h, node: "gpu-[1,4]", expect: {state: attention}}
      - {node: "gpu-[1-2,4]", results: {xids: pass}, operator: {do: replace, done: true}}
      - {at: 2h, node: "gpu-[1-2,4]", expect: {outcome: mended, reason: the repair is done, drained: false, timeline: [gemm pass, nccl-pair pass, ib-pkeys pass]}}
      - {node: gpu-3, operator: {do: replace, done: true, refused: true, says: [in service]}}

  - name: a replace by hand is followed to the return too
    limits: *allowed
    timeline:
      - {node: gpu-1, operator: replace}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {outcome: mended, actions: [drain, replace, deallocate, undrain], timeline: [gemm pass]}}

  - name: a drain by hand outlasts the replacement
    limits: *allowed
    timeline:
      - *xid79
      - {at: 10m, node: gpu-1, operator: drain, reason: firmware}
      - *resolved
      - {at: 2h, node: gpu-1, expect: {state: waiting, reason: firmware, actions: [drain, replace, deallocate]}}
      - {node: gpu-1, operator: undrain}
      - {at: 3h, node: gpu-1, expect: {outcome: mended, timeline: [gemm pass]}}
