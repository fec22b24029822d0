package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/kube/holder"
)

type claim struct {
	Spec struct {
		AccessModes []string `json:"accessModes"`
	} `json:"spec"`
	Status struct {
		Phase       string   `json:"phase"`
		AccessModes []string `json:"accessModes"`
	} `json:"status"`
}

// Claims lists the claims that the worker and login pods mount, by path and name.
func (r *Responder) Claims(ctx context.Context) ([]step.VolumeClaim, error) {
	var claims []step.VolumeClaim
	for _, selector := range []string{r.settings.Workers, r.settings.Logins} {
		pods, err := list[pod](ctx, r.slurmPods(), metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, fmt.Errorf("list Slurm's pods: %w", err)
		}
		for _, p := range slices.DeleteFunc(pods, pod.ended) {
			for path, name := range p.claimsByPath() {
				i := slices.IndexFunc(claims, func(c step.VolumeClaim) bool { return c.Name == name && c.Path == path })
				if i < 0 {
					i = len(claims)
					claims = append(claims, step.VolumeClaim{Name: name, Path: path, Phase: "Missing"})
				}
				claims[i].Pods = append(claims[i].Pods, p.Name)
			}
		}
	}
	for i, c := range claims {
		read, err := get[claim](ctx, r.resource("persistentvolumeclaims", r.settings.Namespace), c.Name)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("read the claim %s: %w", c.Name, err)
		}
		claims[i].Phase, claims[i].AccessModes = read.Status.Phase, read.Status.AccessModes
		if len(read.Status.AccessModes) == 0 {
			claims[i].AccessModes = read.Spec.AccessModes
		}
	}
	slices.SortFunc(claims, func(a, b step.VolumeClaim) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Name, b.Name))
	})
	return claims, nil
}

// LoginPods names the login pods, less those that are on their way out.
func (r *Responder) LoginPods(ctx context.Context) ([]string, error) {
	pods, err := r.loginPods(ctx)
	var names []string
	for _, p := range pods {
		names = append(names, p.Name)
	}
	return names, err
}

func (r *Responder) loginPods(ctx context.Context) ([]pod, error) {
	pods, err := list[pod](ctx, r.slurmPods(), metav1.ListOptions{LabelSelector: r.settings.Logins})
	if err != nil {
		return nil, fmt.Errorf("list the login pods: %w", err)
	}
	return slices.DeleteFunc(pods, func(p pod) bool { return p.ended() || p.DeletionTimestamp != nil }), nil
}

// Host gives the way into a running pod. The name is a node of Slurm's, a login pod, or a set of
// login pods such as slurm-login-slinky, of which one is taken.
func (r *Responder) Host(ctx context.Context, name string) (probe.Host, error) {
	p, err := r.worker(ctx, name)
	if errors.Is(err, holder.ErrNoPod) {
		p, err = r.login(ctx, name)
	}
	switch {
	case err != nil:
		return nil, err
	case !p.running():
		return nil, fmt.Errorf("%w to run in: %s is %s", holder.ErrNoPod, p.Name, p.state())
	}
	return podHost{r, p}, nil
}

func (r *Responder) login(ctx context.Context, name string) (pod, error) {
	pods, err := r.loginPods(ctx)
	if err != nil {
		return pod{}, err
	}
	pods = slices.DeleteFunc(pods, func(p pod) bool { return p.Name != name && !strings.HasPrefix(p.Name, name+"-") })
	if len(pods) == 0 {
		return pod{}, fmt.Errorf("%w for %.80q in the namespace %s", holder.ErrNoPod, name, r.settings.Namespace)
	}
	return pods[max(0, slices.IndexFunc(pods, pod.running))], nil
}
