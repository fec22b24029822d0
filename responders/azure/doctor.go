package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// doctor gives Azure's lines of nodemend doctor.
type doctor struct {
	*Responder
	credentialName string
	move           provider.Move
}

// examine signs in, and tries the rights to read that the configuration and the policy need.
func (d doctor) examine(ctx context.Context, exam provider.Exam) {
	const fix = "correct the section azure, and check the network's way to Azure"
	if err := exam.Connect(d.trySignIn); err != nil {
		exam.Fail(err, fix)
		return
	}
	summary := "the " + d.credentialName + " credential signs in"
	node, err := exam.Node()
	if err != nil {
		exam.Pass(summary)
		exam.Skip("its roles were not tried, since only a node can name its subscription, and " + err.Error())
		return
	}
	if node.IdentityError != "" {
		exam.Fail(step.AdvisedError{
			Problem: node.Name + " cannot say which VM it is: " + node.IdentityError,
			Fix:     "see that curl is on the node and reaches the instance metadata; an agent needs azure: true",
		}, fix)
		return
	}
	passed := true
	try := func(right string, err error) {
		summary += ", may " + right
		if err != nil {
			passed = false
			exam.Fail(err, fix)
		}
	}
	if exam.Reports() {
		try("list the reports", d.tryReports(ctx, node.Identity))
	}
	movesByAPI := d.move.Method != provider.MoveNever && !d.move.ThroughSlurm(node.Cloud)
	if exam.Restarts() || (exam.Reports() && movesByAPI) {
		try("read the VM of "+node.Name, d.tryVM(ctx, node.Identity))
	}
	if passed {
		exam.Pass(summary)
	}
}

// trySignIn gets a token, and asks Resource Manager nothing.
func (r *Responder) trySignIn(ctx context.Context) error {
	_, err := r.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{r.endpoint + "/.default"}})
	if signIn, ok := errors.AsType[*signInError](err); ok {
		if ctx.Err() != nil {
			signIn.words = "the sign-in did not answer in time"
		}
		if signIn.temporary {
			return step.AdvisedError{Problem: signIn.words, Fix: "check the network's way to the sign-in; then " + signIn.advice}
		}
		return step.AdvisedError{Problem: signIn.words, Fix: signIn.advice}
	}
	return err
}

// tryReports reads a page of the reports in a node's subscription, and files none.
func (r *Responder) tryReports(ctx context.Context, id bus.Identity) error {
	subscription, err := subscriptionOf(id)
	if err != nil {
		return step.AdvisedError{Problem: "the node could not be reported: " + err.Error(), Fix: "check that it is an Azure VM, and that its KVP daemon runs"}
	}
	_, x := get[page[impact]](ctx, r, r.impactsURL(subscription))
	return accessError(x, "list the subscription's reports", adviseOnReports)
}

// tryVM reads the description of a node's VM.
func (r *Responder) tryVM(ctx context.Context, id bus.Identity) error {
	if err := checkVM(id); err != nil {
		return step.AdvisedError{Problem: "the node's VM could not be moved or restarted: " + err.Error(), Fix: "check that it is an Azure VM"}
	}
	call := vmCall{Responder: r, req: step.Request{Incident: bus.Incident{Identity: id}}}
	_, x := get[vmModel](ctx, r, call.url(""))
	return accessError(x, "show the node's VM", adviseOnVMs)
}

func accessError(x exchange, action string, advise func(exchange) string) error {
	switch {
	case x.succeeded():
		return nil
	case !x.rejected():
		return step.AdvisedError{Problem: fmt.Sprintf("Azure did not %s (%s)", action, x.answer()), Fix: "check azure.endpoint and the network's way to it, and try again"}
	case x.status == http.StatusUnauthorized:
		advise = adviseOnToken
	}
	return step.AdvisedError{Problem: fmt.Sprintf("Azure refused to %s (%s)", action, x.answer()), Fix: advise(x)}
}
