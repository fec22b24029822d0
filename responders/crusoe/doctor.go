package crusoe

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const networkFix = "check crusoe.endpoint and the network's way to it"

// examine tries each request that only reads.
func (c *client) examine(ctx context.Context, exam provider.Exam) {
	if err := exam.Connect(func(ctx context.Context) error {
		_, err := call[list[vm]](ctx, &visit{client: c}, request{method: http.MethodGet, path: vmsPath, query: url.Values{"limit": {"1"}}, action: "list the VMs"})
		return err
	}); err != nil {
		exam.Fail(err, networkFix)
		return
	}
	v := &visit{client: c}
	exam.Pass("the key may read the project " + c.project + "; its right to edit cannot be tried without a change")
	if node, err := exam.Node(); err != nil {
		exam.Skip("no VM was looked for, since " + err.Error())
	} else if m, err := v.vmNamed(ctx, vmName(node.Name, node.Identity)); err != nil {
		exam.Fail(err, networkFix)
	} else {
		exam.Pass(node.Name + " runs on the VM " + m.Name)
	}
	if c.cluster == "" {
		exam.Skip("without crusoe.cluster, no VM is replaced")
	} else if summary, err := v.tryAutoClusters(ctx); err != nil {
		exam.Fail(err, networkFix)
	} else {
		exam.Pass(summary)
	}
}

func (v *visit) tryAutoClusters(ctx context.Context) (summary string, _ error) {
	type autoClusters struct {
		Issues []struct {
			Name   string `json:"issue_name"`
			Action string `json:"effective_action"`
		} `json:"remediation_configs"`
	}
	config, err := call[autoClusters](ctx, v, request{
		method: http.MethodGet, path: "/kubernetes/clusters/" + v.cluster + "/autoclusters/config", action: "show the cluster's AutoClusters",
	})
	if err == nil {
		_, err = v.clusterOperations(ctx, time.Now())
	}
	var own []string
	for _, issue := range config.Issues {
		if issue.Action != "OFF" {
			own = append(own, issue.Name)
		}
	}
	return "the cluster has AutoClusters" + text.Suffix(", which acts by itself on ", text.Line(strings.Join(own, ", "), 300)), err
}
