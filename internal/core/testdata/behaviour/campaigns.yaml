scenarios:
  - name: one node goes first, then up to max, and a node that passes triage is left alone
    files: &upgrade
      playbooks/upgrade.yaml: "{triage: [gpu-state], remedies: [[restart-healthagent, reboot]], verify: [gpu-state]}"
    timeline:
      - &old {node: "gpu-[1-6]", results: {gpu-state: {verdict: fail, until: reboot}}}
      - {node: "gpu-[1-7]", operator: {do: run, playbook: upgrade, max: 2, says: ["campaign-1", "up to 2 at once"]}}
      - {at: 2m, expect: {campaign: {state: running, now: "gpu-1 goes first", nodes: {working: gpu-1}}, total: {drain: 1}}}
      - {at: 5m, expect: {campaign: {nodes: {done: gpu-1, working: "gpu-[2-3]"}}}}
      - {at: 30m, node: "gpu-[1-6]", expect: {actions: [drain, restart-healthagent, reboot, undrain], outcome: mended, issue: planned_upgrade}}
      - {node: gpu-7, expect: {actions: [], outcome: unneeded, campaign: {state: finished, nodes: {done: "gpu-[1-6]", unneeded: gpu-7}}}}

  - name: a bad upgrade stops after its first node, and a retry starts with that node and the mended playbook
    files: *upgrade
    timeline:
      - {node: "gpu-[1-6]", results: {gpu-state: {verdict: fail, until: ib-link-up}}}
      - &run {node: "gpu-[1-6]", operator: {do: run, playbook: upgrade, max: 2}}
      - {at: 1h, node: gpu-1, expect: {state: attention, drained: true, total: {drain: 1}, campaign: {state: stopped, now: "gpu-1 failed"}}}
      - reload: {playbooks/upgrade.yaml: "{triage: [gpu-state], remedies: [[ib-link-up]], verify: [gpu-state]}"}
      - operator: {do: retry, nodes: campaign-1, says: [gpu-1]}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, restart-healthagent, reboot, ib-link-up, undrain], campaign: {state: finished, nodes: {done: "gpu-[1-6]"}}}}

  - name: a retry reboots no node a second time, whether its checks pass by then or not
    timeline:
      - {node: gpu-1, results: {gpu-state: fail}}
      - {node: "gpu-[1-3]", operator: {do: reboot, max: 2}}
      - {at: 1h, operator: {do: retry, nodes: campaign-1, says: ["get the checks first: gpu-1"]}}
      - {at: 2h, node: gpu-1, expect: {actions: [drain, reboot], state: attention, timeline: [not repeated], campaign: {state: stopped}}}
      - {restart: enforce}
      - {node: gpu-1, results: {gpu-state: pass}}
      - operator: {do: retry, nodes: campaign-1}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, reboot, undrain], campaign: {state: finished, nodes: {done: "gpu-[1-3]"}}}}

  - name: a retry only checks a node whose incident a person ended after the work
    timeline:
      - {node: gpu-1, results: {gpu-state: fail}}
      - {node: "gpu-[1-3]", operator: {do: reboot, max: 2}}
      - {at: 1h, node: gpu-1, results: {gpu-state: pass}, operator: {do: undrain, force: true}}
      - {at: 2h, operator: {do: retry, nodes: campaign-1}}
      - {at: 3h, node: gpu-1, expect: {actions: [drain, reboot, undrain, drain, undrain], campaign: {state: finished, nodes: {done: "gpu-[1-3]"}}}}

  - name: a retry repeats the work if the triage shows that it is still needed, or if it did not run to its end
    files: *upgrade
    timeline:
      - {node: gpu-1, results: {gpu-state: fail}}
      - {node: gpu-2, results: {gpu-state: {verdict: fail, until: reboot}, restart-healthagent: fail}}
      - {node: "gpu-[1-2]", operator: {do: run, playbook: upgrade, max: 2, stop_after: 2}}
      - {at: 1h, node: gpu-1, results: {gpu-state: {verdict: fail, until: reboot}}}
      - {node: gpu-2, results: {restart-healthagent: pass}}
      - operator: {do: retry, nodes: campaign-1}
      - {at: 2h, expect: {total: {reboot: 3}, campaign: {state: finished, nodes: {done: "gpu-[1-2]"}}}}

  - name: a node that was under way when the first rung was changed gets the new work at its retry, and then counts as done
    files:
      playbooks/upgrade.yaml: "{remedies: [[restart-healthagent, reboot]], verify: [gpu-state]}"
    timeline:
      - {node: gpu-2, results: {restart-healthagent: fail}}
      - {node: gpu-3, results: {gpu-state: {verdict: fail, until: ib-link-up}}}
      - {node: "gpu-[1-3]", operator: {do: run, playbook: upgrade, max: 2}}
      - {at: 5m, expect: {campaign: {nodes: {done: gpu-1, failed: gpu-2, working: gpu-3}}}}
      - reload: {playbooks/upgrade.yaml: "{remedies: [[ib-link-up]], verify: [gpu-state]}"}
      - operator: {do: retry, nodes: campaign-1}
      - {at: 1h, operator: {do: retry, nodes: campaign-1}}
      - {at: 2h, node: gpu-3, expect: {actions: [drain, restart-healthagent, reboot, ib-link-up, undrain], campaign: {state: finished, nodes: {done: "gpu-[1-3]"}}}}

  - name: a stop gives back the nodes that still wait for their jobs, and unpause goes on without the failed one
    files: *upgrade
    timeline:
      - *old
      - {node: gpu-2, results: {gpu-state: fail}}
      - {node: "gpu-[3-6]", job: 2h}
      - *run
      - {at: 5m, node: gpu-3, expect: {drained: true}}
      - {at: 20m, node: gpu-3, expect: {actions: [drain, undrain], outcome: returned, reason: taken back, campaign: {state: stopped, nodes: {waiting: "gpu-[3-6]"}}}}
      - operator: {do: pause, nodes: campaign-1, for: 1h, says: [stopped already]}
      - {at: 30m, expect: {campaign: {state: stopped}}}
      - {at: 3h, expect: {total: {reboot: 2}}}
      - operator: {do: unpause, nodes: campaign-1}
      - {at: 4h, node: gpu-2, expect: {state: attention, campaign: {state: finished, nodes: {done: "gpu-[1,3-6]", failed: gpu-2}}}}
      - {node: gpu-2, results: {gpu-state: pass}, operator: retry}
      - {at: 5h, expect: {campaign: {nodes: {done: "gpu-[1-6]"}}}}

  - name: failed nodes keep their places, so that it never holds more than max
    files: *upgrade
    timeline:
      - *old
      - {node: "gpu-[2-6]", results: {gpu-state: fail}}
      - {node: "gpu-[1-6]", operator: {do: run, playbook: upgrade, max: 2, stop_after: 5}}
      - {at: 1h, expect: {total: {drain: 3}, campaign: {state: stopped, nodes: {failed: "gpu-[2-3]"}}}}

  - name: a node that needs a later rung has failed, and is never reported
    never: [replace]
    files:
      playbooks/upgrade.yaml: "{remedies: [[restart-healthagent], [ib-link-up], [replace]], verify: [gpu-state]}"
    timeline:
      - {node: gpu-1, results: {gpu-state: {verdict: fail, until: ib-link-up}}}
      - {node: gpu-2, results: {gpu-state: fail}}
      - {node: "gpu-[1-6]", operator: {do: run, playbook: upgrade, stop_after: 2}}
      - {at: 1h, node: gpu-1, expect: {drained: false, campaign: {state: stopped, nodes: {failed: "gpu-[1-2]"}}}}
      - {node: gpu-2, expect: {state: attention}}

  - name: idle nodes go first, then those of the job that ends soonest, together
    timeline:
      - submit: [{id: 1, nodes: "gpu-[1-2]", for: 5h}, {id: 2, nodes: "gpu-[3,5,7]", for: 2h}, {id: 3, nodes: gpu-4, for: 3h}]
      - {node: "gpu-[1-8]", operator: {do: reboot, max: 3, dry_run: true, says: ["gpu-6: would go first", "would take about 5h"]}}
      - {node: "gpu-[1-8]", operator: {do: reboot, max: 3}}
      - {at: 1h, expect: {campaign: {nodes: {done: "gpu-[6,8]", working: "gpu-[3,5,7]"}}}}
      - {at: 2h50m, expect: {campaign: {nodes: {working: "gpu-[1-2,4]"}}}}
      - {at: 6h, expect: {campaign: {state: finished, nodes: {done: "gpu-[1-8]"}}, jobs: {"1": {state: COMPLETED, restarts: 0}}}}

  - name: an action waits for jobs though it does not ask to
    files: {playbooks/upgrade.yaml: "{remedies: [[restart-healthagent]], verify: [gpu-state]}"}
    timeline:
      - {node: gpu-1, job: 50h, operator: {do: run, playbook: upgrade}}
      - {at: 49h, node: gpu-1, expect: {actions: [drain], state: waiting}}
      - {at: 51h, node: gpu-1, expect: {actions: [drain, restart-healthagent, undrain]}}

  - name: a campaign outlasts a crash at each step
    files: *upgrade
    timeline:
      - *old
      - {crash: {after: drain}}
      - *run
      - {at: 1m, crash: {before: reboot}}
      - {at: 20m, crash: {after: undrain}}
      - {at: 21m, restart: enforce}
      - {at: 2h, expect: {total: {reboot: 6, restart-healthagent: 6}, campaign: {state: finished, nodes: {done: "gpu-[1-6]"}}}}

  - name: a pause lets the work that has begun finish, and a cancel ends the rest
    files: *upgrade
    timeline:
      - *old
      - *run
      - {at: 1m, operator: {do: pause, nodes: campaign-1, for: 1h}}
      - {at: 59m, expect: {total: {drain: 1, undrain: 1}, campaign: {state: paused}}}
      - {at: 1h2m, operator: {do: cancel, nodes: campaign-1}}
      - {at: 2h, expect: {total: {drain: 3, undrain: 3}, campaign: {state: cancelled, nodes: {done: "gpu-[1-3]"}}}}
      - operator: {do: retry, nodes: campaign-1, refused: true}
      - operator: {do: pause, nodes: campaign-2, refused: true, says: [no such campaign]}

  - name: a fault on a node that waits for its jobs comes first, and the node gets its turn afterwards
    files: *upgrade
    timeline:
      - {node: gpu-1, job: 1h, results: {gpu-state: {verdict: fail, until: reboot}}, operator: {do: run, playbook: upgrade}}
      - {at: 5m, node: gpu-1, results: {ib-links: {verdict: fail, until: ib-link-up}}, alert: IBPortDown}
      - {at: 7m, node: gpu-1, resolve: IBPortDown, expect: {total: {ib-link-up: 1}}}
      - {at: 3h, node: gpu-1, expect: {drained: false, issue: planned_upgrade, campaign: {state: finished, nodes: {done: gpu-1}}}}

  - name: a fault elsewhere is drained at once, and a campaign uses none of its limits
    limits: {out_of_service: {max: 1, at_least: 1}, drain: {max: 1, at_least: 1}}
    timeline:
      - {node: "gpu-[2-5]", job: 2h}
      - {node: "gpu-[1-5]", operator: {do: reboot, max: 100%, says: [the limit planned]}}
      - {at: 6m, node: gpu-8, results: {xids: fail}, alert: {name: GPUXidError, labels: {xid: 79}}, expect: {drained: true}}

  - name: nodes that others have taken out are skipped, and a retry takes them up
    files: *upgrade
    timeline:
      - *old
      - {node: gpu-2, world: [drained], reason: cable}
      - {node: gpu-3, world: [powered-down]}
      - {at: 1m, node: "gpu-[1-5]", operator: {do: run, playbook: upgrade, says: ["gpu-2: it is drained", "gpu-3: it is powered down"]}}
      - {node: gpu-5, operator: {do: cancel, says: [taken out of the campaign]}}
      - {at: 1h, node: gpu-2, expect: {actions: [], slurm_reason: cable, campaign: {state: finished, nodes: {skipped: "gpu-[2-3,5]"}}}}
      - {node: gpu-2, world: [resumed]}
      - {at: 1h1m, operator: {do: retry, nodes: campaign-1}}
      - {at: 2h, expect: {campaign: {state: finished, nodes: {skipped: gpu-3}}}}

  - name: a node that a person takes back is skipped, and proves nothing
    timeline:
      - {node: "gpu-[1-4]", job: 2h, operator: {do: reboot, max: 3}}
      - {at: 5m, expect: {total: {drain: 1}}}
      - {node: gpu-1, operator: undrain}
      - {at: 10m, expect: {total: {drain: 2}, campaign: {state: running, nodes: {skipped: gpu-1}}}}
      - {node: gpu-2, world: [resumed]}
      - {at: 15m, expect: {total: {drain: 3}, campaign: {nodes: {skipped: "gpu-[1-2]"}}}}

  - name: a reboot of several nodes takes over one that is drained, as a reboot of one does
    timeline:
      - {node: gpu-2, world: [drained], reason: cable}
      - {at: 1m, node: "gpu-[1-3]", operator: {do: reboot, max: 1}}
      - {at: 1h, expect: {total: {reboot: 3, undrain: 3}, campaign: {nodes: {done: "gpu-[1,3]"}}}}

  - name: it starts at its time, and no pause, silence or observe mode is passed
    timeline:
      - {node: "gpu-[1-3]", operator: {do: reboot, max: 3, start_at: 1h}}
      - {at: 59m, expect: {incidents: 0, campaign: {now: it starts at}}}
      - {restart: observe}
      - {at: 2h, expect: {incidents: 0}}
      - {operator: pause, restart: enforce}
      - {at: 3h, expect: {incidents: 0, campaign: {now: it is paused}}}
      - {node: gpu-1, silence: {for: 2h}}
      - operator: unpause
      - {at: 4h, expect: {campaign: {state: running, now: it is silenced, nodes: {done: "gpu-[2-3]"}}}}
      - {at: 6h, expect: {campaign: {state: finished}}}

  - name: a mistake starts nothing
    timeline:
      - {node: gpu-1, operator: {do: run, playbook: genral, refused: true, says: [general]}}
      - {node: gpu-1, operator: {do: run, playbook: rack, refused: true, says: [not for a node]}}
      - {operator: {do: run, playbook: general, nodes: "gpu-[8-9],cpu-1", refused: true, says: [cpu-1]}}
      - {at: 1h, expect: {incidents: 0, campaign: {state: none}}}

  - name: all nodes together, with no action, and one that fails stays out
    files: {playbooks/burn-in.yaml: "{remedies: [[gpu-count]], verify: [gpu-state]}"}
    timeline:
      - {node: gpu-1, world: [drained], reason: new}
      - {node: gpu-2, results: {gpu-count: fail}}
      - {at: 1m, node: "gpu-[1-3]", operator: {do: run, playbook: burn-in, together: true}}
      - {at: 1h, node: gpu-2, expect: {drained: true, campaign: {state: finished, nodes: {done: "gpu-[1,3]", failed: gpu-2}}}}
      - {node: gpu-1, expect: {drained: false}}
