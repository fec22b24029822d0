package api

import (
	"net/http"
	"reflect"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/responders/storage"
)

// access is who may use a route.
type access int

const (
	forAnyone access = iota
	// forProof is open too, but lets the caller try a token.
	forProof
	forWebhook
	forReader
	forOperator
	// forOperatorWithToken is like forOperator, but refuses everyone while no token is configured.
	forOperatorWithToken
	// forSharedToken is only for the holder of auth.operator_token_file.
	forSharedToken
	// forPage has paths of its own, so that opening the page opens nothing else.
	forPage
)

// route is also the source of deploy/openapi.yaml.
type route struct {
	pattern string
	access  access
	// asksNode is set for an operator's route that is called for many nodes at once, and waits for each.
	asksNode bool
	handler  http.Handler
	summary  string
	// query describes the parameters by name, and requestType is the type of the JSON body.
	query       map[string]string
	requestType reflect.Type
}

func (r route) needsController() bool {
	return r.access != forAnyone && r.access != forProof && r.access != forWebhook
}

var orderSummaries = map[string]string{
	core.OrderApprove:      "Let the action that waits go ahead, once. To go past a limit, give action. With shown, it is refused unless that is still the incident's stamp.",
	core.OrderCancel:       "End an incident, and leave the node as it is. It takes shown.",
	core.OrderRetry:        "Take up an incident that has stopped, or hand over a drained node. It takes shown.",
	core.OrderPause:        "Stop new actions: everywhere, or for nodes, a rack or playbooks. It needs reason, and takes until.",
	core.OrderUnpause:      "End the whole cluster's pause, that of nodes, a rack or playbooks, or with all every one.",
	core.OrderResetHistory: "Hide the faults so far of nodes, hosts or GPUs from rules and the gate.",
	core.OrderDrain:        "Drain nodes or a rack until undrain. It takes dry_run.",
	core.OrderUndrain:      "Check nodes, and return those that pass. It takes dry_run and force.",
	core.OrderReboot:       "Drain, wait for jobs, reboot, check and return. It takes dry_run, and campaign to go through the nodes in turn.",
	core.OrderRun:          "Open a campaign: one playbook over many nodes. It needs campaign.playbook, and takes dry_run.",
	core.OrderReplace:      "Drain and report, or with done start the checks after a repair. It takes dry_run and category.",
}

func (o Options) routes() []route {
	const (
		moment = "A length of time before now (7d), a date in UTC, or an RFC 3339 time."
		states = "open (the default), all, or one state."
	)
	period := map[string]string{"since": moment, "until": moment}
	routes := []route{
		{pattern: "POST /webhooks/alertmanager", access: forWebhook, handler: o.Webhook, summary: "Take Alertmanager's webhook. It answers 2xx only once the alerts are on disk."},
		{pattern: "GET /metrics", handler: o.Metrics, summary: "Prometheus metrics."},
		{pattern: "GET /-/healthy", handler: http.HandlerFunc(healthy), summary: "Whether the process answers."},
		{pattern: "GET /-/ready", handler: http.HandlerFunc(o.ready), summary: "Whether webhooks can be stored."},
		{pattern: "POST " + proofPath, access: forProof, handler: answer(o.prove), requestType: reflect.TypeFor[challenge](), summary: "Show nodemend's own commands that the listener knows the operator's token. Other clients need not use it."},
		{pattern: "POST /-/reload", access: forOperator, handler: answer(o.reload), summary: "Load the policy again. 500 means that the last good one keeps running."},

		{pattern: "GET /api/v1/status", access: forReader, handler: answer(o.status), summary: "What needs a person, the links, the pauses and the limits' use."},
		{pattern: "GET /api/v1/incidents", access: forReader, handler: answer(o.incidents), summary: "A page of incidents, oldest first.", query: map[string]string{
			"state": states, "node": "One node's name, as Slurm spells it.", "nodes": "A hostlist.", "rack": "A rack's name.",
			"playbook": "The playbook of any of its faults.", "issue": "The issue of any of its faults.",
			"since":   "An RFC 3339 time: only those that last changed then or later.",
			"members": "true also lists the incidents that are part of another.",
			"limit":   "From 1 to 10000; 1000 by default.", "after": "The next of the page before.",
		}},
		{pattern: "GET /api/v1/incidents/{name}", access: forReader, handler: answer(o.explain), summary: "An incident with its timeline, by id, node, \"rack NAME\" or \"filesystem PATH\"."},
		{pattern: "GET /api/v1/campaigns", access: forReader, handler: answer(o.campaigns), summary: "The latest campaigns with their progress, oldest first."},
		{pattern: "GET /api/v1/jobs/{id}", access: forReader, handler: answer(o.explainJob), summary: "What happened to a job, by an id such as 4711, 4711_3 or 4711+0. Both lists are empty for one that nodemend never met."},
		{pattern: "GET /api/v1/history/{name}", access: forReader, handler: answer(o.history), summary: "The faults of a node, a physical host or a GPU."},
		{pattern: "GET " + baselinesPath, access: forReader, handler: answer(o.baselines), summary: "Each kind of machine that has been learned, with the nodes that differ from their peers."},
		{pattern: "GET /api/v1/report", access: forReader, handler: answer(o.report), summary: "A period's availability, faults, hours lost, jobs hit, repeat offenders and open cases, beside the period before.", query: period},
		{pattern: "GET " + exportPath, access: forOperator, handler: Exporter(o.Controller.Export), query: map[string]string{"since": moment, "until": moment, "events_only": "true leaves out the recorded run."},
			summary: "A period's history as JSON lines. It is whole if the trailer Nodemend-Outcome is ok."},
		{pattern: "GET " + backupPath, access: forOperator, handler: o.Backup, summary: "The whole store, as nodemend restore takes it. It is whole if the trailer Nodemend-Outcome is ok."},
		{pattern: "GET " + bundlePath + "{name}", access: forOperatorWithToken, handler: bundleHandler{o}, summary: "The logs, serials and timeline of an incident, by id or node, as a tar archive. It is whole if the trailer Nodemend-Outcome is ok."},
		{pattern: "POST /api/v1/readiness/{node}", access: forOperator, asksNode: true, handler: answer(o.readiness), requestType: reflect.TypeFor[readinessQuery](), summary: "Ask a node what it lacks for some steps, changing nothing."},
		{pattern: "POST " + checkPath + "{node}", access: forOperator, asksNode: true, handler: answerSlowly(o.checkNode()), requestType: reflect.TypeFor[checkQuery](), summary: "Run one read-only check on a node, changing nothing."},
		{pattern: "POST " + repairPath, access: forOperatorWithToken, handler: answer(o.repair), requestType: reflect.TypeFor[repairQuery](), summary: "Raise the failures of nodemend check as faults. It answers once they are on disk."},
		{pattern: "POST " + verifyPath, access: forOperatorWithToken, handler: answerSlowly(o.VerifyStorage.oneAtATime()), requestType: reflect.TypeFor[storage.VerifyOptions](), summary: "Run storage verify. 409 means that one is running."},

		{pattern: "GET " + auditPath, access: forReader, handler: answer(o.audit), summary: "Who ordered what, oldest first.", query: map[string]string{"by": "One person's name.", "since": moment, "until": moment}},
		{pattern: "GET " + tokensPath, access: forOperator, handler: answer(o.listTokens), summary: "The names and roles that have a token."},
		{pattern: "POST " + tokensPath, access: forSharedToken, handler: answer(o.addToken), requestType: reflect.TypeFor[tokenOrder](), summary: "Make a person's token, which is never shown again."},
		{pattern: "POST " + revokePath, access: forSharedToken, handler: answer(o.revokeToken), requestType: reflect.TypeFor[tokenOrder](), summary: "End a person's token at once."},
		{pattern: "POST " + resumePath, access: forSharedToken, handler: answer(o.resumeToken), requestType: reflect.TypeFor[tokenOrder](), summary: "Let in a token that a restore has suspended."},

		{pattern: "GET /api/v1/page/status", access: forPage, handler: answer(o.pageStatus), summary: "The status, with brief incidents and the server's time."},
		{pattern: "GET /api/v1/page/fleet", access: forPage, handler: answer(o.pageFleet), summary: "Every node's rack and state.", query: map[string]string{"layout": "The layout that the caller has, which is then left out."}},
		{pattern: "GET /api/v1/page/incidents", access: forPage, handler: answer(o.pageIncidents), summary: "Brief incidents, latest first.", query: map[string]string{"state": states, "q": "Text to look for.", "skip": "How many to pass over."}},
		{pattern: "GET /api/v1/page/incidents/{name}", access: forPage, handler: answer(o.explain), summary: "An incident with its timeline."},
		{pattern: "GET /api/v1/page/jobs", access: forPage, handler: answer(o.pageJobs), summary: "The jobs that faults have hit, latest first.", query: map[string]string{"q": "Text to look for.", "skip": "How many to pass over."}},
		{pattern: "GET /api/v1/page/jobs/{id}", access: forPage, handler: answer(o.explainJob), summary: "What happened to a job."},
		{pattern: "GET /api/v1/page/nodes/{name}", access: forPage, handler: answer(o.pageNode), summary: "A node and its incidents."},
		{pattern: "GET /api/v1/page/history/{name}", access: forPage, handler: answer(o.history), summary: "The faults of a node, a physical host or a GPU."},
		{pattern: "GET /api/v1/page/report", access: forPage, handler: answer(o.pageReport), summary: "The report, with its totals over time.", query: period},
		{pattern: "GET /api/v1/page/policy", access: forPage, handler: answer(o.pagePolicy), summary: "The live policy's files and revision."},
	}
	for _, verb := range core.Orders() {
		routes = append(routes, route{
			pattern: "POST /api/v1/" + verb, access: forOperator, requestType: reflect.TypeFor[core.Order](), summary: orderSummaries[verb],
			handler: answer(func(r *http.Request) (core.Reply, error) { return o.order(r, verb) }),
		})
	}
	return routes
}
