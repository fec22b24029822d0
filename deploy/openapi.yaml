# Written by: go test ./internal/server/api -run OpenAPI -update
openapi: 3.1.0
info:
  description: Fields may be added in any release, so ignore those that you do not know.
  title: nodemend
  version: "1"
servers:
  - url: http://127.0.0.1:9780
paths:
  /-/healthy:
    get:
      operationId: get_healthy
      summary: Whether the process answers.
      security: []
      responses:
        "200":
          description: Done.
          content: {text/plain: {schema: {type: [string]}}}
        default:
          description: 503 for not now.
          content: {text/plain: {schema: {type: [string]}}}
  /-/proof:
    post:
      operationId: post_proof
      summary: Show nodemend's own commands that the listener knows the operator's token. Other clients need not use it.
      security: []
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.challenge'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.proofs'}}}
        default:
          description: 503 for not now.
          content: {text/plain: {schema: {type: [string]}}}
  /-/ready:
    get:
      operationId: get_ready
      summary: Whether webhooks can be stored.
      security: []
      responses:
        "200":
          description: Done.
          content: {text/plain: {schema: {type: [string]}}}
        default:
          description: 503 for not now.
          content: {text/plain: {schema: {type: [string]}}}
  /-/reload:
    post:
      operationId: post_reload
      summary: Load the policy again. 500 means that the last good one keeps running.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.reloaded'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/approve:
    post:
      operationId: post_approve
      summary: Let the action that waits go ahead, once. To go past a limit, give action. With shown, it is refused unless that is still the incident's stamp.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/audit:
    get:
      operationId: get_audit
      summary: Who ordered what, oldest first.
      description: A reader may use it.
      security: [{operator: []}]
      parameters:
        - name: by
          in: query
          description: One person's name.
          schema: {type: [string]}
        - name: since
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
        - name: until
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.auditList'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/backup:
    get:
      operationId: get_backup
      summary: The whole store, as nodemend restore takes it. It is whole if the trailer Nodemend-Outcome is ok.
      security: [{operator: []}]
      responses:
        "200":
          description: Begun.
          content: {application/gzip: {schema: {type: [string]}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/baselines:
    get:
      operationId: get_baselines
      summary: Each kind of machine that has been learned, with the nodes that differ from their peers.
      description: A reader may use it.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/baseline.Report'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/bundles/{name}:
    get:
      operationId: get_bundles_name
      summary: The logs, serials and timeline of an incident, by id or node, as a tar archive. It is whole if the trailer Nodemend-Outcome is ok.
      security: [{operator: []}]
      parameters:
        - name: name
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Begun.
          content: {application/gzip: {schema: {type: [string]}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/campaigns:
    get:
      operationId: get_campaigns
      summary: The latest campaigns with their progress, oldest first.
      description: A reader may use it.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: [array, "null"], items: {$ref: '#/components/schemas/campaign.View'}}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/cancel:
    post:
      operationId: post_cancel
      summary: End an incident, and leave the node as it is. It takes shown.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/check/{node}:
    post:
      operationId: post_check_node
      summary: Run one read-only check on a node, changing nothing.
      security: [{operator: []}]
      parameters:
        - name: node
          in: path
          required: true
          schema: {type: [string]}
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.checkQuery'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/wire.Answer'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/drain:
    post:
      operationId: post_drain
      summary: Drain nodes or a rack until undrain. It takes dry_run.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/export:
    get:
      operationId: get_export
      summary: A period's history as JSON lines. It is whole if the trailer Nodemend-Outcome is ok.
      security: [{operator: []}]
      parameters:
        - name: events_only
          in: query
          description: true leaves out the recorded run.
          schema: {type: [string]}
        - name: since
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
        - name: until
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
      responses:
        "200":
          description: Begun.
          content: {application/x-ndjson: {schema: {type: [string]}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/history/{name}:
    get:
      operationId: get_history_name
      summary: The faults of a node, a physical host or a GPU.
      description: A reader may use it.
      security: [{operator: []}]
      parameters:
        - name: name
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/inventory.Record'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/incidents:
    get:
      operationId: get_incidents
      summary: A page of incidents, oldest first.
      description: A reader may use it.
      security: [{operator: []}]
      parameters:
        - name: after
          in: query
          description: The next of the page before.
          schema: {type: [string]}
        - name: issue
          in: query
          description: The issue of any of its faults.
          schema: {type: [string]}
        - name: limit
          in: query
          description: From 1 to 10000; 1000 by default.
          schema: {type: [string]}
        - name: members
          in: query
          description: true also lists the incidents that are part of another.
          schema: {type: [string]}
        - name: node
          in: query
          description: One node's name, as Slurm spells it.
          schema: {type: [string]}
        - name: nodes
          in: query
          description: A hostlist.
          schema: {type: [string]}
        - name: playbook
          in: query
          description: The playbook of any of its faults.
          schema: {type: [string]}
        - name: rack
          in: query
          description: A rack's name.
          schema: {type: [string]}
        - name: since
          in: query
          description: 'An RFC 3339 time: only those that last changed then or later.'
          schema: {type: [string]}
        - name: state
          in: query
          description: open (the default), all, or one state.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Page'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/incidents/{name}:
    get:
      operationId: get_incidents_name
      summary: An incident with its timeline, by id, node, "rack NAME" or "filesystem PATH".
      description: A reader may use it.
      security: [{operator: []}]
      parameters:
        - name: name
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Account'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/jobs/{id}:
    get:
      operationId: get_jobs_id
      summary: What happened to a job, by an id such as 4711, 4711_3 or 4711+0. Both lists are empty for one that nodemend never met.
      description: A reader may use it.
      security: [{operator: []}]
      parameters:
        - name: id
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.JobAccount'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/fleet:
    get:
      operationId: get_page_fleet
      summary: Every node's rack and state.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: layout
          in: query
          description: The layout that the caller has, which is then left out.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Fleet'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/history/{name}:
    get:
      operationId: get_page_history_name
      summary: The faults of a node, a physical host or a GPU.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: name
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/inventory.Record'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/incidents:
    get:
      operationId: get_page_incidents
      summary: Brief incidents, latest first.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: q
          in: query
          description: Text to look for.
          schema: {type: [string]}
        - name: skip
          in: query
          description: How many to pass over.
          schema: {type: [string]}
        - name: state
          in: query
          description: open (the default), all, or one state.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Page'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/incidents/{name}:
    get:
      operationId: get_page_incidents_name
      summary: An incident with its timeline.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: name
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Account'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/jobs:
    get:
      operationId: get_page_jobs
      summary: The jobs that faults have hit, latest first.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: q
          in: query
          description: Text to look for.
          schema: {type: [string]}
        - name: skip
          in: query
          description: How many to pass over.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.JobPage'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/jobs/{id}:
    get:
      operationId: get_page_jobs_id
      summary: What happened to a job.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: id
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.JobAccount'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/nodes/{name}:
    get:
      operationId: get_page_nodes_name
      summary: A node and its incidents.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: name
          in: path
          required: true
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Node'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/policy:
    get:
      operationId: get_page_policy
      summary: The live policy's files and revision.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.PolicyText'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/report:
    get:
      operationId: get_page_report
      summary: The report, with its totals over time.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      parameters:
        - name: since
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
        - name: until
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.PageReport'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/page/status:
    get:
      operationId: get_page_status
      summary: The status, with brief incidents and the server's time.
      description: For the web page. With web.open it needs no token.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.PageStatus'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/pause:
    post:
      operationId: post_pause
      summary: 'Stop new actions: everywhere, or for nodes, a rack or playbooks. It needs reason, and takes until.'
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/readiness/{node}:
    post:
      operationId: post_readiness_node
      summary: Ask a node what it lacks for some steps, changing nothing.
      security: [{operator: []}]
      parameters:
        - name: node
          in: path
          required: true
          schema: {type: [string]}
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.readinessQuery'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/executor.Readiness'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/reboot:
    post:
      operationId: post_reboot
      summary: Drain, wait for jobs, reboot, check and return. It takes dry_run, and campaign to go through the nodes in turn.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/repair:
    post:
      operationId: post_repair
      summary: Raise the failures of nodemend check as faults. It answers once they are on disk.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.repairQuery'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.repairReply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/replace:
    post:
      operationId: post_replace
      summary: Drain and report, or with done start the checks after a repair. It takes dry_run and category.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/report:
    get:
      operationId: get_report
      summary: A period's availability, faults, hours lost, jobs hit, repeat offenders and open cases, beside the period before.
      description: A reader may use it.
      security: [{operator: []}]
      parameters:
        - name: since
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
        - name: until
          in: query
          description: A length of time before now (7d), a date in UTC, or an RFC 3339 time.
          schema: {type: [string]}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/report.Report'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/reset-history:
    post:
      operationId: post_reset_history
      summary: Hide the faults so far of nodes, hosts or GPUs from rules and the gate.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/retry:
    post:
      operationId: post_retry
      summary: Take up an incident that has stopped, or hand over a drained node. It takes shown.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/run:
    post:
      operationId: post_run
      summary: 'Open a campaign: one playbook over many nodes. It needs campaign.playbook, and takes dry_run.'
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/status:
    get:
      operationId: get_status
      summary: What needs a person, the links, the pauses and the limits' use.
      description: A reader may use it.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/view.Status'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/storage/verify:
    post:
      operationId: post_storage_verify
      summary: Run storage verify. 409 means that one is running.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/storage.VerifyOptions'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/storage.Report'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/tokens:
    get:
      operationId: get_tokens
      summary: The names and roles that have a token.
      security: [{operator: []}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.tokenList'}}}
        default:
          $ref: '#/components/responses/Refusal'
    post:
      operationId: post_tokens
      summary: Make a person's token, which is never shown again.
      description: A person's own token may not use it.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.tokenOrder'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.newToken'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/tokens/resume:
    post:
      operationId: post_tokens_resume
      summary: Let in a token that a restore has suspended.
      description: A person's own token may not use it.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.tokenOrder'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.tokenList'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/tokens/revoke:
    post:
      operationId: post_tokens_revoke
      summary: End a person's token at once.
      description: A person's own token may not use it.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/api.tokenOrder'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/api.tokenList'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/undrain:
    post:
      operationId: post_undrain
      summary: Check nodes, and return those that pass. It takes dry_run and force.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /api/v1/unpause:
    post:
      operationId: post_unpause
      summary: End the whole cluster's pause, that of nodes, a rack or playbooks, or with all every one.
      security: [{operator: []}]
      requestBody:
        description: Up to 1 MiB.
        content: {application/json: {schema: {$ref: '#/components/schemas/core.Order'}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/core.Reply'}}}
        default:
          $ref: '#/components/responses/Refusal'
  /metrics:
    get:
      operationId: get_metrics
      summary: Prometheus metrics.
      security: []
      responses:
        "200":
          description: Done.
          content: {text/plain: {schema: {type: [string]}}}
        default:
          description: 503 for not now.
          content: {text/plain: {schema: {type: [string]}}}
  /webhooks/alertmanager:
    post:
      operationId: post_webhooks_alertmanager
      summary: Take Alertmanager's webhook. It answers 2xx only once the alerts are on disk.
      security: [{webhook: []}]
      requestBody:
        description: Version 4 of Alertmanager's webhook.
        content: {application/json: {schema: {type: [object]}}}
      responses:
        "200":
          description: Done.
          content: {text/plain: {schema: {type: [string]}}}
        default:
          description: 400 for a bad body, 401 for a wrong token, 413 for too large, and 503 for try again.
components:
  securitySchemes:
    operator:
      description: The token in auth.operator_token_file.
      scheme: bearer
      type: http
    webhook:
      description: The token in auth.webhook_token_file.
      scheme: bearer
      type: http
  responses:
    Refusal:
      description: 400 for bad input, 401 for a wrong token, 403 for the wrong role, 404 for an unknown name, 429 for too many wrong tokens, and 503 for try again.
      content: {application/json: {schema: {$ref: '#/components/schemas/api.problem'}}}
  schemas:
    api.Login:
      type: [object]
      properties:
        name:
          type: [string]
        role:
          type: [string]
    api.PageReport:
      type: [object]
      properties:
        fleet:
          $ref: '#/components/schemas/report.Reliability'
        issues:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Issue'}
        jobs:
          $ref: '#/components/schemas/report.Jobs'
        kinds:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Part'}
        left_out:
          $ref: '#/components/schemas/report.LeftOut'
        mending:
          $ref: '#/components/schemas/report.Mending'
        open_cases:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Case'}
        period_before:
          oneOf: [{$ref: '#/components/schemas/report.Figures'}, {type: ["null"]}]
        planned:
          $ref: '#/components/schemas/report.Tally'
        racks:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Part'}
        records_since:
          type: [string]
          format: date-time
        repeat_offenders:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Offender'}
        since:
          type: [string]
          format: date-time
        time_to_drain:
          $ref: '#/components/schemas/report.Spread'
        time_to_return:
          $ref: '#/components/schemas/report.Spread'
        total:
          $ref: '#/components/schemas/report.Tally'
        trend:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Slice'}
        unplanned:
          $ref: '#/components/schemas/report.Tally'
        until:
          type: [string]
          format: date-time
    api.PageStatus:
      type: [object]
      properties:
        acting:
          type: [string]
        campaigns:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/campaign.View'}
        dropped:
          type: [object, "null"]
          additionalProperties: {type: [integer]}
        held:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.Held'}
        host_warnings:
          type: [array, "null"]
          items: {type: [string]}
        identified:
          type: [integer]
        idle_tests:
          oneOf: [{$ref: '#/components/schemas/schedule.Status'}, {type: ["null"]}]
        incidents:
          type: [object, "null"]
          additionalProperties: {type: [integer]}
        leftovers:
          type: [array, "null"]
          items: {type: [string]}
        limits:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/limits.Gauge'}
        links:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.Link'}
        losses:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.Loss'}
        maintenance:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/maintenance.Entry'}
        mode:
          type: [string]
        needs_person:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Incident'}
        nodes:
          type: [integer]
        notices:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.Notice'}
        now:
          type: [string]
          format: date-time
        orphans:
          type: [array, "null"]
          items: {type: [string]}
        pause:
          oneOf: [{$ref: '#/components/schemas/inhibit.Pause'}, {type: ["null"]}]
        pauses:
          type: [array, "null"]
          items: {oneOf: [{$ref: '#/components/schemas/inhibit.Pause'}, {type: ["null"]}]}
        policy_error:
          type: [string]
        policy_revision:
          type: [string]
        policy_source:
          type: [string]
        policy_unverified:
          type: [string]
        powered_up:
          type: [integer]
        reported_hosts:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/inventory.ReportedHost'}
        silences:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.SilenceHold'}
        slurm:
          $ref: '#/components/schemas/view.SlurmStatus'
        still_firing:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.StillFiring'}
        suspects:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/suspects.Suspect'}
        unhandled:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.Unhandled'}
        warning:
          type: [string]
        you:
          $ref: '#/components/schemas/api.Login'
    api.auditList:
      type: [object]
      properties:
        orders:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/people.Entry'}
    api.challenge:
      type: [object]
      properties:
        share:
          type: [string]
        token_id:
          type: [string]
    api.checkQuery:
      type: [object]
      properties:
        memo: {}
        sku:
          oneOf: [{$ref: '#/components/schemas/step.SKU'}, {type: ["null"]}]
        step:
          type: [string]
        vm_size:
          type: [string]
        with:
          type: [object, "null"]
          additionalProperties: {type: [string]}
    api.newToken:
      type: [object]
      properties:
        token:
          type: [string]
    api.problem:
      type: [object]
      properties:
        error:
          type: [string]
    api.proof:
      type: [object]
      properties:
        session:
          type: [string]
        share:
          type: [string]
        signature:
          type: [string]
    api.proofs:
      type: [object]
      properties:
        proofs:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/api.proof'}
    api.readinessQuery:
      type: [object]
      properties:
        steps:
          type: [array, "null"]
          items: {type: [string]}
    api.reloaded:
      type: [object]
      properties:
        revision:
          type: [string]
        unverified:
          type: [string]
    api.repairQuery:
      type: [object]
      properties:
        by:
          type: [string]
        failures:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/nodecheck.Row'}
    api.repairReply:
      type: [object]
      properties:
        events:
          type: [integer]
    api.tokenList:
      type: [object]
      properties:
        tokens:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/people.Token'}
    api.tokenOrder:
      type: [object]
      properties:
        by:
          type: [string]
        name:
          type: [string]
        role:
          type: [string]
    baseline.Difference:
      type: [object]
      properties:
        has:
          type: [string]
        nodes:
          type: [array, "null"]
          items: {type: [string]}
        sku:
          type: [string]
    baseline.Kind:
      type: [object]
      properties:
        differ:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/baseline.Difference'}
        layout:
          $ref: '#/components/schemas/step.Layout'
        misfits:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/baseline.Difference'}
        name:
          type: [string]
        nodes:
          type: [array, "null"]
          items: {type: [string]}
        slow:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/baseline.SlowTest'}
        speeds:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/baseline.Offer'}
        unsure:
          type: [string]
    baseline.Offer:
      type: [object]
      properties:
        fail_below:
          type: [number]
        key:
          type: [string]
        median:
          type: [number]
        nodes:
          type: [integer]
        setup:
          type: [string]
        tested:
          type: [integer]
        warn_below:
          type: [number]
    baseline.Report:
      type: [object]
      properties:
        kinds:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/baseline.Kind'}
        unread:
          type: [array, "null"]
          items: {type: [string]}
    baseline.SlowTest:
      type: [object]
      properties:
        key:
          type: [string]
        nodes:
          type: [string]
        setup:
          type: [string]
        speed:
          type: [number]
    bus.CampaignResults:
      type: [object]
      properties:
        campaign:
          type: [string]
        findings:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Finding'}
        identity:
          $ref: '#/components/schemas/bus.Identity'
        reason:
          type: [string]
    bus.Entry:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        by:
          type: [string]
        evidence:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Evidence'}
        kind:
          type: [string]
        order:
          type: [string]
        revision:
          type: [string]
        step:
          type: [string]
        text:
          type: [string]
        verdict:
          type: [string]
    bus.Evidence:
      type: [object]
      properties:
        command:
          type: [string]
        exit:
          type: [integer]
        output:
          type: [string]
    bus.Fault:
      type: [object]
      properties:
        alert:
          type: [string]
        firing:
          type: [boolean]
        issue:
          type: [string]
        labels:
          type: [object, "null"]
          additionalProperties: {type: [string]}
        playbook:
          type: [string]
        rule:
          type: [string]
        since:
          type: [string]
          format: date-time
        source:
          type: [string]
        summary:
          type: [string]
    bus.Finding:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        rounds:
          type: [integer]
        speeds:
          type: [array, "null"]
          items: {type: [number]}
        step:
          type: [string]
        summary:
          type: [string]
        unit:
          type: [string]
        verdict:
          type: [string]
    bus.GPU:
      type: [object]
      properties:
        address:
          type: [string]
        model:
          type: [string]
        serial:
          type: [string]
        uuid:
          type: [string]
    bus.Identity:
      type: [object]
      properties:
        boot_id:
          type: [string]
        clique:
          type: [string]
        gpus:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.GPU'}
        physical_host:
          type: [string]
        rack:
          type: [string]
        resource_id:
          type: [string]
        vm_id:
          type: [string]
        vm_size:
          type: [string]
    bus.Incident:
      type: [object]
      properties:
        action:
          type: [string]
        attended:
          type: [boolean]
        away:
          type: [string]
        campaign:
          type: [string]
        closed_at:
          type: [string]
          format: date-time
        drain_reason:
          type: [string]
        drained:
          type: [boolean]
        drained_at:
          type: [string]
          format: date-time
        earlier_campaigns:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.CampaignResults'}
        faults:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Fault'}
        filesystem:
          type: [string]
        findings:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Finding'}
        free_at:
          type: [string]
          format: date-time
        handed_to:
          type: [array, "null"]
          items: {type: [string]}
        holds:
          type: [array, "null"]
          items: {type: [string]}
        id:
          type: [string]
        identity:
          $ref: '#/components/schemas/bus.Identity'
        issue:
          type: [string]
        jobs:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Job'}
        kept:
          type: [boolean]
        limit:
          type: [string]
        next:
          type: [string]
        node:
          type: [string]
        observed:
          type: [boolean]
        opened_at:
          type: [string]
          format: date-time
        outcome:
          type: [string]
        parent:
          type: [string]
        playbook:
          type: [string]
        rack:
          type: [string]
        reason:
          type: [string]
        repairs:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Repair'}
        report:
          type: [string]
        reports:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Report'}
        scope:
          type: [string]
        stamp:
          type: [string]
        state:
          type: [string]
        updated_at:
          type: [string]
          format: date-time
        waits_for:
          type: [string]
    bus.Job:
      type: [object]
      properties:
        id:
          type: [string]
        user:
          type: [string]
    bus.Recovery:
      type: [object]
      properties:
        account:
          type: [string]
        attempt:
          type: [integer]
        closed_at:
          type: [string]
          format: date-time
        gpus:
          type: [integer]
        hit_at:
          type: [string]
          format: date-time
        id:
          type: [string]
        incident:
          type: [string]
        issue:
          type: [string]
        job:
          type: [string]
        new_nodes:
          type: [string]
        next:
          type: [string]
        node:
          type: [string]
        node_count:
          type: [integer]
        nodes:
          type: [string]
        numbers:
          type: [array, "null"]
          items: {type: [string]}
        observed:
          type: [boolean]
        opened_at:
          type: [string]
          format: date-time
        partition:
          type: [string]
        ran_again_at:
          type: [string]
          format: date-time
        reason:
          type: [string]
        requeued_at:
          type: [string]
          format: date-time
        started_at:
          type: [string]
          format: date-time
        state:
          type: [string]
        updated_at:
          type: [string]
          format: date-time
        user:
          type: [string]
    bus.Repair:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        gpu:
          type: [string]
        host:
          type: [string]
        issue:
          type: [string]
        remedies:
          type: [array, "null"]
          items: {type: [string]}
    bus.Report:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        ended_at:
          type: [string]
          format: date-time
        host:
          type: [string]
        name:
          type: [string]
        new_host:
          type: [string]
        status:
          type: [string]
        void:
          type: [boolean]
    campaign.Group:
      type: [object]
      properties:
        count:
          type: [integer]
        nodes:
          type: [string]
        stage:
          type: [string]
        why:
          type: [string]
    campaign.Options:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        for:
          type: [integer]
        max:
          type: [string]
        partition:
          type: [string]
        playbook:
          type: [string]
        stop_after:
          type: [integer]
        together:
          type: [boolean]
    campaign.View:
      type: [object]
      properties:
        at_least:
          type: [boolean]
        by:
          type: [string]
        ended_at:
          type: [string]
          format: date-time
        ends_at:
          type: [string]
          format: date-time
        groups:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/campaign.Group'}
        id:
          type: [string]
        max:
          type: [integer]
        nodes:
          type: [integer]
        now:
          type: [string]
        opened_at:
          type: [string]
          format: date-time
        playbook:
          type: [string]
        reason:
          type: [string]
        stamp:
          type: [string]
        state:
          type: [string]
    core.Loss:
      type: [object]
      properties:
        found_at:
          type: [string]
          format: date-time
        state:
          type: [boolean]
        what:
          type: [string]
    core.Notice:
      type: [object]
      properties:
        count:
          type: [integer]
        fate:
          type: [string]
        last:
          type: [string]
          format: date-time
        text:
          type: [string]
    core.Order:
      type: [object]
      properties:
        action:
          type: [string]
        all:
          type: [boolean]
        by:
          type: [string]
        campaign:
          oneOf: [{$ref: '#/components/schemas/campaign.Options'}, {type: ["null"]}]
        category:
          type: [string]
        done:
          type: [boolean]
        dry_run:
          type: [boolean]
        force:
          type: [boolean]
        maintenance:
          type: [boolean]
        nodes:
          type: [array, "null"]
          items: {type: [string]}
        own_login:
          type: [boolean]
        playbooks:
          type: [array, "null"]
          items: {type: [string]}
        rack:
          type: [string]
        reason:
          type: [string]
        shown:
          type: [string]
        until:
          type: [string]
          format: date-time
        window:
          oneOf: [{$ref: '#/components/schemas/maintenance.Span'}, {type: ["null"]}]
    core.Reply:
      type: [object]
      properties:
        campaign:
          type: [string]
        done:
          type: [array, "null"]
          items: {type: [string]}
        incidents:
          type: [array, "null"]
          items: {type: [string]}
        refused:
          type: [array, "null"]
          items: {type: [string]}
    core.SilenceHold:
      type: [object]
      properties:
        by:
          type: [string]
        comment:
          type: [string]
        count:
          type: [integer]
        id:
          type: [string]
        nodes:
          type: [string]
        until:
          type: [string]
          format: date-time
    core.StillFiring:
      type: [object]
      properties:
        issue:
          type: [string]
        nodes:
          type: [string]
        outcome:
          type: [string]
        tell:
          type: [boolean]
    core.Unhandled:
      type: [object]
      properties:
        critical:
          type: [boolean]
        fate:
          type: [string]
        more:
          type: [boolean]
        name:
          type: [string]
        nodes:
          type: [string]
        silenced:
          type: [boolean]
        since:
          type: [string]
          format: date-time
        target:
          type: [string]
        text:
          type: [string]
    executor.Readiness:
      type: [object]
      properties:
        error:
          type: [string]
        identity:
          $ref: '#/components/schemas/bus.Identity'
        identity_error:
          type: [string]
        lacks:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/step.Lack'}
        layout:
          oneOf: [{$ref: '#/components/schemas/step.Layout'}, {type: ["null"]}]
    inhibit.Pause:
      type: [object]
      properties:
        by:
          type: [string]
        nodes:
          type: [string]
        playbooks:
          type: [array, "null"]
          items: {type: [string]}
        reason:
          type: [string]
        since:
          type: [string]
          format: date-time
        until:
          type: [string]
          format: date-time
    inventory.PastEntry:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        counts:
          type: [boolean]
        gpu:
          type: [string]
        host:
          type: [string]
        incident:
          type: [string]
        issue:
          type: [string]
        node:
          type: [string]
        observed:
          type: [boolean]
        remedies:
          type: [array, "null"]
          items: {type: [string]}
        reports:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Report'}
    inventory.Place:
      type: [object]
      properties:
        available:
          type: [boolean]
        name:
          type: [string]
        partitions:
          type: [array, "null"]
          items: {type: [string]}
        powered_down:
          type: [boolean]
        rack:
          type: [string]
        slurm_reason:
          type: [string]
        slurm_state:
          type: [string]
    inventory.Record:
      type: [object]
      properties:
        faults:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/inventory.PastEntry'}
        host:
          type: [string]
        more:
          type: [integer]
        name:
          type: [string]
        reset:
          oneOf: [{$ref: '#/components/schemas/inventory.Reset'}, {type: ["null"]}]
    inventory.ReportedHost:
      type: [object]
      properties:
        as:
          type: [string]
        host:
          type: [string]
        incident:
          type: [string]
        issue:
          type: [string]
        node:
          type: [string]
        reported_at:
          type: [string]
          format: date-time
        seen_at:
          type: [string]
          format: date-time
    inventory.Reset:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        by:
          type: [string]
        reason:
          type: [string]
    limits.Gauge:
      type: [object]
      properties:
        frees_at:
          type: [string]
          format: date-time
        max:
          type: [integer]
        name:
          type: [string]
        per:
          type: [string]
        used:
          type: [integer]
    maintenance.Entry:
      type: [object]
      properties:
        approvable:
          type: [boolean]
        by:
          type: [string]
        end:
          type: [string]
          format: date-time
        nodes:
          type: [string]
        now:
          type: [string]
        reason:
          type: [string]
        start:
          type: [string]
          format: date-time
        state:
          type: [string]
    maintenance.Span:
      type: [object]
      properties:
        end:
          type: [string]
          format: date-time
        start:
          type: [string]
          format: date-time
    nodecheck.Row:
      type: [object]
      properties:
        blame:
          type: [string]
        check:
          type: [string]
        mounts:
          type: [array, "null"]
          items: {type: [string]}
        node:
          type: [string]
        summary:
          type: [string]
        verdict:
          type: [string]
        xids:
          type: [array, "null"]
          items: {type: [integer]}
    people.Entry:
      type: [object]
      properties:
        answer:
          type: [string]
        at:
          type: [string]
          format: date-time
        by:
          type: [string]
        detail:
          type: [string]
        done:
          type: [integer]
        order:
          type: [string]
        own_login:
          type: [boolean]
        reason:
          type: [string]
        refused:
          type: [integer]
        target:
          type: [string]
    people.Token:
      type: [object]
      properties:
        added_at:
          type: [string]
          format: date-time
        name:
          type: [string]
        revoked_at:
          type: [string]
          format: date-time
        role:
          type: [string]
        suspended:
          type: [boolean]
    report.Case:
      type: [object]
      properties:
        incident:
          type: [string]
        issue:
          type: [string]
        observed:
          type: [boolean]
        opened_at:
          type: [string]
          format: date-time
        report:
          type: [string]
        report_status:
          type: [string]
        state:
          type: [string]
        target:
          type: [string]
    report.Figures:
      type: [object]
      properties:
        fleet:
          $ref: '#/components/schemas/report.Reliability'
        jobs:
          $ref: '#/components/schemas/report.Jobs'
        mending:
          $ref: '#/components/schemas/report.Mending'
        planned:
          $ref: '#/components/schemas/report.Tally'
        since:
          type: [string]
          format: date-time
        time_to_drain:
          $ref: '#/components/schemas/report.Spread'
        time_to_return:
          $ref: '#/components/schemas/report.Spread'
        total:
          $ref: '#/components/schemas/report.Tally'
        unplanned:
          $ref: '#/components/schemas/report.Tally'
        until:
          type: [string]
          format: date-time
    report.Issue:
      type: [object]
      properties:
        faults:
          type: [integer]
        gpu_hours:
          oneOf: [{type: [number]}, {type: ["null"]}]
        issue:
          type: [string]
        node_hours:
          type: [number]
        node_hours_with_unknown_gpus:
          type: [number]
        observed:
          type: [integer]
        planned:
          type: [boolean]
    report.JobHours:
      type: [object]
      properties:
        gpu_hours:
          type: [number]
        node_hours:
          type: [number]
    report.Jobs:
      type: [object]
      properties:
        at_risk:
          $ref: '#/components/schemas/report.JobHours'
        hit:
          type: [integer]
        lost:
          $ref: '#/components/schemas/report.JobHours'
        observed:
          type: [integer]
        restarted:
          type: [integer]
        time_to_run_again:
          $ref: '#/components/schemas/report.Spread'
    report.LeftOut:
      type: [object]
      properties:
        no_host:
          type: [integer]
    report.Mending:
      type: [object]
      properties:
        mended_with_no_person:
          type: [integer]
        needed_a_person:
          type: [integer]
        needed_no_remedy:
          type: [integer]
        share:
          oneOf: [{type: [number]}, {type: ["null"]}]
        still_open:
          type: [integer]
    report.Offender:
      type: [object]
      properties:
        incidents:
          type: [integer]
        issues:
          type: [array, "null"]
          items: {type: [string]}
        kind:
          type: [string]
        last:
          type: [string]
          format: date-time
        name:
          type: [string]
        nodes:
          type: [array, "null"]
          items: {type: [string]}
    report.Part:
      type: [object]
      properties:
        availability:
          oneOf: [{type: [number]}, {type: ["null"]}]
        faults:
          type: [integer]
        gpu_hours:
          oneOf: [{type: [number]}, {type: ["null"]}]
        hours_between_faults:
          oneOf: [{type: [number]}, {type: ["null"]}]
        name:
          type: [string]
        node_hours:
          type: [number]
        node_hours_between_faults:
          oneOf: [{type: [number]}, {type: ["null"]}]
        node_hours_with_unknown_gpus:
          type: [number]
        nodes:
          type: [integer]
        observed:
          type: [integer]
    report.Reliability:
      type: [object]
      properties:
        availability:
          oneOf: [{type: [number]}, {type: ["null"]}]
        hours_between_faults:
          oneOf: [{type: [number]}, {type: ["null"]}]
        node_hours_between_faults:
          oneOf: [{type: [number]}, {type: ["null"]}]
        nodes:
          type: [integer]
    report.Report:
      type: [object]
      properties:
        fleet:
          $ref: '#/components/schemas/report.Reliability'
        issues:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Issue'}
        jobs:
          $ref: '#/components/schemas/report.Jobs'
        kinds:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Part'}
        left_out:
          $ref: '#/components/schemas/report.LeftOut'
        mending:
          $ref: '#/components/schemas/report.Mending'
        open_cases:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Case'}
        period_before:
          oneOf: [{$ref: '#/components/schemas/report.Figures'}, {type: ["null"]}]
        planned:
          $ref: '#/components/schemas/report.Tally'
        racks:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Part'}
        records_since:
          type: [string]
          format: date-time
        repeat_offenders:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/report.Offender'}
        since:
          type: [string]
          format: date-time
        time_to_drain:
          $ref: '#/components/schemas/report.Spread'
        time_to_return:
          $ref: '#/components/schemas/report.Spread'
        total:
          $ref: '#/components/schemas/report.Tally'
        unplanned:
          $ref: '#/components/schemas/report.Tally'
        until:
          type: [string]
          format: date-time
    report.Slice:
      type: [object]
      properties:
        faults:
          type: [integer]
        gpu_hours:
          oneOf: [{type: [number]}, {type: ["null"]}]
        node_hours:
          type: [number]
        node_hours_with_unknown_gpus:
          type: [number]
        observed:
          type: [integer]
        since:
          type: [string]
          format: date-time
        until:
          type: [string]
          format: date-time
    report.Spread:
      type: [object]
      properties:
        count:
          type: [integer]
        longest_seconds:
          oneOf: [{type: [number]}, {type: ["null"]}]
        median_seconds:
          oneOf: [{type: [number]}, {type: ["null"]}]
        p90_seconds:
          oneOf: [{type: [number]}, {type: ["null"]}]
    report.Tally:
      type: [object]
      properties:
        faults:
          type: [integer]
        gpu_hours:
          oneOf: [{type: [number]}, {type: ["null"]}]
        node_hours:
          type: [number]
        node_hours_with_unknown_gpus:
          type: [number]
        observed:
          type: [integer]
    rules.SourceFile:
      type: [object]
      properties:
        name:
          type: [string]
        text:
          type: [string]
    schedule.Freshness:
      type: [object]
      properties:
        fresh:
          type: [integer]
        nodes:
          type: [integer]
        test:
          type: [string]
        trouble:
          type: [string]
        troubled:
          type: [integer]
        troubled_nodes:
          type: [string]
    schedule.Status:
      type: [object]
      properties:
        blocked:
          type: [string]
        fresh:
          type: [integer]
        nodes:
          type: [integer]
        running:
          type: [integer]
        tests:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/schedule.Freshness'}
    step.Baseline:
      type: [object]
      properties:
        FailBelow:
          type: [number]
        Nodes:
          type: [integer]
        WarnBelow:
          type: [number]
    step.Lack:
      type: [object]
      properties:
        program:
          type: [string]
        refused:
          type: [boolean]
        steps:
          type: [array, "null"]
          items: {type: [string]}
        tool:
          type: [string]
    step.Layout:
      type: [object]
      properties:
        booting:
          type: [boolean]
        down:
          type: [object, "null"]
          additionalProperties: {type: [boolean]}
        fabric_manager:
          type: [string]
        gpu:
          type: [string]
        gpu_pcie_width:
          type: [integer]
        gpus:
          type: [integer]
        model:
          $ref: '#/components/schemas/step.Model'
        nvlinks:
          oneOf: [{type: [integer]}, {type: ["null"]}]
        partial:
          type: [boolean]
        ports:
          type: [object, "null"]
          additionalProperties: {$ref: '#/components/schemas/step.Port'}
        product:
          type: [string]
        vm_size:
          type: [string]
    step.Model:
      type: [object]
      properties:
        gpu:
          type: [string]
        product:
          type: [string]
        vm_size:
          type: [string]
    step.MountFault:
      type: [object]
      properties:
        path:
          type: [string]
        shared:
          type: [boolean]
    step.Port:
      type: [object]
      properties:
        ipoib:
          type: [boolean]
        layer:
          type: [string]
        pcie_width:
          type: [integer]
        rate:
          type: [integer]
    step.SKU:
      type: [object]
      properties:
        Default:
          type: [boolean]
        Doubts:
          type: [object, "null"]
          additionalProperties: {type: [string]}
        FabricManager:
          type: [string]
        GEMM:
          oneOf: [{$ref: '#/components/schemas/step.Baseline'}, {type: ["null"]}]
        GPUModel:
          type: [string]
        GPUWidth:
          type: [integer]
        GPUs:
          oneOf: [{type: [integer]}, {type: ["null"]}]
        IBPorts:
          oneOf: [{type: [integer]}, {type: ["null"]}]
        IBRate:
          oneOf: [{type: [integer]}, {type: ["null"]}]
        IPoIB:
          oneOf: [{type: [boolean]}, {type: ["null"]}]
        NCCLAcrossRacks:
          oneOf: [{$ref: '#/components/schemas/step.Baseline'}, {type: ["null"]}]
        NCCLEnv:
          type: [object, "null"]
          additionalProperties: {type: [string]}
        NCCLInRack:
          oneOf: [{$ref: '#/components/schemas/step.Baseline'}, {type: ["null"]}]
        NCCLSizeGiB:
          type: [integer]
        NVLinks:
          oneOf: [{type: [integer]}, {type: ["null"]}]
        Name:
          type: [string]
        Nodes:
          type: [object, "null"]
          additionalProperties: {type: [boolean]}
        Ports:
          type: [object, "null"]
          additionalProperties: {$ref: '#/components/schemas/step.Port'}
        Shown:
          oneOf: [{$ref: '#/components/schemas/step.Layout'}, {type: ["null"]}]
        VMSizes:
          type: [array, "null"]
          items: {type: [string]}
    step.Speed:
      type: [object]
      properties:
        compared:
          type: [boolean]
        key:
          type: [string]
        node:
          type: [string]
        nodes:
          type: [integer]
        peers:
          type: [array, "null"]
          items: {type: [string]}
        setup:
          type: [string]
        slow:
          type: [boolean]
        throughout:
          type: [boolean]
        values:
          type: [array, "null"]
          items: {type: [number]}
    storage.Report:
      type: [object]
      properties:
        checks:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/storage.Row'}
        notes:
          type: [array, "null"]
          items: {type: [string]}
        verdict:
          type: [string]
    storage.Row:
      type: [object]
      properties:
        check:
          type: [string]
        path:
          type: [string]
        summary:
          type: [string]
        verdict:
          type: [string]
        where:
          type: [string]
    storage.VerifyOptions:
      type: [object]
      properties:
        no_srun:
          type: [boolean]
        nodes:
          type: [string]
        timeout_ns:
          type: [integer]
    suspects.Suspect:
      type: [object]
      properties:
        expected:
          type: [number]
        failed:
          type: [integer]
        jobs:
          type: [integer]
        last_at:
          type: [string]
          format: date-time
        last_job:
          type: [string]
        node:
          type: [string]
        score:
          type: [number]
        users:
          type: [integer]
    view.Account:
      type: [object]
      properties:
        action:
          type: [string]
        attended:
          type: [boolean]
        away:
          type: [string]
        campaign:
          type: [string]
        closed_at:
          type: [string]
          format: date-time
        drain:
          oneOf: [{$ref: '#/components/schemas/view.DrainGroup'}, {type: ["null"]}]
        drain_reason:
          type: [string]
        drained:
          type: [boolean]
        drained_at:
          type: [string]
          format: date-time
        earlier:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Incident'}
        earlier_campaigns:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.CampaignResults'}
        faults:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Fault'}
        faulty_hosts:
          type: [array, "null"]
          items: {type: [string]}
        filesystem:
          type: [string]
        findings:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Finding'}
        free_at:
          type: [string]
          format: date-time
        handed_to:
          type: [array, "null"]
          items: {type: [string]}
        holds:
          type: [array, "null"]
          items: {type: [string]}
        id:
          type: [string]
        identity:
          $ref: '#/components/schemas/bus.Identity'
        issue:
          type: [string]
        jobs:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Job'}
        kept:
          type: [boolean]
        limit:
          type: [string]
        maintenance:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/maintenance.Entry'}
        next:
          type: [string]
        node:
          type: [string]
        observed:
          type: [boolean]
        opened_at:
          type: [string]
          format: date-time
        outcome:
          type: [string]
        parent:
          type: [string]
        playbook:
          type: [string]
        rack:
          type: [string]
        reason:
          type: [string]
        repairs:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Repair'}
        report:
          type: [string]
        reports:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Report'}
        scope:
          type: [string]
        stamp:
          type: [string]
        state:
          type: [string]
        timeline:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Entry'}
        updated_at:
          type: [string]
          format: date-time
        waits_for:
          type: [string]
    view.DrainGroup:
      type: [object]
      properties:
        count:
          type: [integer]
        nodes:
          type: [string]
        owner:
          type: [string]
        reason:
          type: [string]
        since:
          type: [string]
          format: date-time
        state:
          type: [string]
    view.Drains:
      type: [object]
      properties:
        at:
          type: [string]
          format: date-time
        groups:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.DrainGroup'}
        left_out:
          type: [integer]
        nodes:
          type: [integer]
    view.Fleet:
      type: [object]
      properties:
        layout:
          type: [string]
        racks:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.Rack'}
        states:
          type: [string]
    view.Held:
      type: [object]
      properties:
        action:
          type: [string]
        count:
          type: [integer]
        limit:
          type: [string]
        nodes:
          type: [string]
        reason:
          type: [string]
    view.JobAccount:
      type: [object]
      properties:
        incidents:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Incident'}
        left_out:
          type: [integer]
        recoveries:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.RecoveryAccount'}
    view.JobPage:
      type: [object]
      properties:
        recoveries:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Recovery'}
        total:
          type: [integer]
    view.Link:
      type: [object]
      properties:
        error:
          type: [string]
        name:
          type: [string]
        since:
          type: [string]
          format: date-time
        up:
          type: [boolean]
    view.Metric:
      type: [object]
      properties:
        age:
          type: [number]
        source:
          type: [string]
        value:
          type: [number]
    view.Node:
      type: [object]
      properties:
        incidents:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Incident'}
        maintenance:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/maintenance.Entry'}
        next:
          type: [string]
        place:
          oneOf: [{$ref: '#/components/schemas/inventory.Place'}, {type: ["null"]}]
        total:
          type: [integer]
    view.Page:
      type: [object]
      properties:
        incidents:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Incident'}
        next:
          type: [string]
        total:
          type: [integer]
    view.PolicyText:
      type: [object]
      properties:
        files:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/rules.SourceFile'}
        revision:
          type: [string]
    view.Rack:
      type: [object]
      properties:
        name:
          type: [string]
        nodes:
          type: [array, "null"]
          items: {type: [string]}
    view.RecoveryAccount:
      type: [object]
      properties:
        account:
          type: [string]
        attempt:
          type: [integer]
        closed_at:
          type: [string]
          format: date-time
        gpus:
          type: [integer]
        hit_at:
          type: [string]
          format: date-time
        id:
          type: [string]
        incident:
          type: [string]
        issue:
          type: [string]
        job:
          type: [string]
        new_nodes:
          type: [string]
        next:
          type: [string]
        node:
          type: [string]
        node_count:
          type: [integer]
        nodes:
          type: [string]
        numbers:
          type: [array, "null"]
          items: {type: [string]}
        observed:
          type: [boolean]
        opened_at:
          type: [string]
          format: date-time
        partition:
          type: [string]
        ran_again_at:
          type: [string]
          format: date-time
        reason:
          type: [string]
        requeued_at:
          type: [string]
          format: date-time
        started_at:
          type: [string]
          format: date-time
        state:
          type: [string]
        timeline:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Entry'}
        updated_at:
          type: [string]
          format: date-time
        user:
          type: [string]
    view.SlurmStatus:
      type: [object]
      properties:
        drains:
          $ref: '#/components/schemas/view.Drains'
        figures:
          type: [object, "null"]
          additionalProperties: {$ref: '#/components/schemas/view.Metric'}
        partitions:
          type: [object, "null"]
          additionalProperties: {type: [object, "null"], additionalProperties: {$ref: '#/components/schemas/view.Metric'}}
        sources:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.Link'}
    view.Status:
      type: [object]
      properties:
        acting:
          type: [string]
        campaigns:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/campaign.View'}
        dropped:
          type: [object, "null"]
          additionalProperties: {type: [integer]}
        held:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.Held'}
        host_warnings:
          type: [array, "null"]
          items: {type: [string]}
        identified:
          type: [integer]
        idle_tests:
          oneOf: [{$ref: '#/components/schemas/schedule.Status'}, {type: ["null"]}]
        incidents:
          type: [object, "null"]
          additionalProperties: {type: [integer]}
        leftovers:
          type: [array, "null"]
          items: {type: [string]}
        limits:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/limits.Gauge'}
        links:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/view.Link'}
        losses:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.Loss'}
        maintenance:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/maintenance.Entry'}
        mode:
          type: [string]
        needs_person:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Incident'}
        nodes:
          type: [integer]
        notices:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.Notice'}
        orphans:
          type: [array, "null"]
          items: {type: [string]}
        pause:
          oneOf: [{$ref: '#/components/schemas/inhibit.Pause'}, {type: ["null"]}]
        pauses:
          type: [array, "null"]
          items: {oneOf: [{$ref: '#/components/schemas/inhibit.Pause'}, {type: ["null"]}]}
        policy_error:
          type: [string]
        policy_revision:
          type: [string]
        policy_source:
          type: [string]
        policy_unverified:
          type: [string]
        powered_up:
          type: [integer]
        reported_hosts:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/inventory.ReportedHost'}
        silences:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.SilenceHold'}
        slurm:
          $ref: '#/components/schemas/view.SlurmStatus'
        still_firing:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.StillFiring'}
        suspects:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/suspects.Suspect'}
        unhandled:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/core.Unhandled'}
        warning:
          type: [string]
    wire.Answer:
      type: [object]
      properties:
        after_ns:
          type: [integer]
        blame:
          type: [string]
        blind:
          type: [string]
        evidence:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/bus.Evidence'}
        identity:
          oneOf: [{$ref: '#/components/schemas/bus.Identity'}, {type: ["null"]}]
        layout:
          oneOf: [{$ref: '#/components/schemas/step.Layout'}, {type: ["null"]}]
        memo: {}
        mount_faults:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/step.MountFault'}
        now:
          type: [string]
          format: date-time
        on_poll:
          type: [boolean]
        permanent:
          type: [boolean]
        progress:
          type: [string]
        refused:
          type: [boolean]
        speeds:
          type: [array, "null"]
          items: {$ref: '#/components/schemas/step.Speed'}
        summary:
          type: [string]
        unreachable:
          type: [boolean]
        verdict:
          type: [string]
        version:
          type: [integer]
        wants:
          type: [string]
        xids:
          type: [array, "null"]
          items: {type: [integer]}
