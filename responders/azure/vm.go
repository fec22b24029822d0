package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const computeVersion = "2024-07-01"

// vmCall is one call of a step on the VM of the request's identity.
type vmCall struct {
	*Responder
	req       step.Request
	progress  step.Progress
	exchanges []exchange
}

// vmModel is what matters of a VM's or a scale-set instance's description.
type vmModel struct {
	Properties struct {
		VMID    string `json:"vmId"`
		Storage struct {
			OSDisk struct {
				Ephemeral struct {
					Option string `json:"option"`
				} `json:"diffDiskSettings"`
			} `json:"osDisk"`
		} `json:"storageProfile"`
	} `json:"properties"`
}

func (m vmModel) hasEphemeralDisk() bool { return m.Properties.Storage.OSDisk.Ephemeral.Option != "" }

// url is safe only once identify has passed the resource id.
func (c *vmCall) url(call string) string {
	path := url.URL{Path: c.req.Incident.Identity.ResourceID + call}
	return c.endpoint + path.EscapedPath() + "?api-version=" + computeVersion
}

// identify makes sure that the resource id names one VM, and still the one that the node was.
func (c *vmCall) identify(ctx context.Context) (vmModel, *step.Result) {
	id := c.req.Incident.Identity
	if err := checkVM(id); err != nil {
		return vmModel{}, new(step.Impossible("the VM of %s is left alone: %v; %s", c.req.Node, err, identityAdvice))
	}
	model, x := get[vmModel](ctx, c.Responder, c.url(""))
	found := text.Line(model.Properties.VMID, 40)
	if x.succeeded() {
		x.learned = "vmId " + found
		if found == "" {
			x.err = errors.New("its reply has no vmId")
		}
	}
	c.exchanges = append(c.exchanges, x)
	switch {
	case !x.succeeded():
		return model, new(c.failed(x, "show the VM"))
	case !strings.EqualFold(found, id.VMID):
		return model, new(step.Impossible("the VM of %s is left alone: its vmId is now %s and not %s, so it is another machine; "+
			"retry to have it checked", c.req.Node, found, id.VMID))
	}
	return model, nil
}

type instanceView struct {
	Statuses []struct {
		Code string `json:"code"`
	} `json:"statuses"`
}

// readPower gives the power state, such as "running", or "" while Azure shows none.
func (c *vmCall) readPower(ctx context.Context) (power string, x exchange) {
	view, x := get[instanceView](ctx, c.Responder, c.url("/instanceView"))
	for _, status := range view.Statuses {
		if state, ok := strings.CutPrefix(strings.ToLower(status.Code), "powerstate/"); ok {
			power = text.Line(state, 40)
		}
	}
	x.learned = power
	c.exchanges = append(c.exchanges, x)
	return power, x
}

func (c *vmCall) failed(x exchange, action string) step.Result {
	return failureOf(x, c.req.Wall(c.req.Now), action, adviseOnVMs)
}

func (c *vmCall) finish(result step.Result) step.Result {
	result.Evidence = evidenceOf(c.exchanges)
	return result.WithProgress(c.progress)
}

// post asks for an action such as "start", and keeps track of what may have changed.
func (c *vmCall) post(ctx context.Context, action string) exchange {
	x := c.request(ctx, http.MethodPost, c.url("/"+action), nil)
	c.exchanges = append(c.exchanges, x)
	switch {
	case x.succeeded():
		c.progress = step.Done
	case x.leavesDoubt() && c.progress == step.NotYet:
		c.progress = step.Maybe
	}
	return x
}
