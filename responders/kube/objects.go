package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/kube/holder"
)

const (
	pageSize = 500
	// awayName is what status calls an API server that does not answer.
	awayName = "kubernetes"
)

func (r *Responder) resource(name, namespace string) dynamic.ResourceInterface {
	return r.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: name}).Namespace(namespace)
}

func (r *Responder) hosts() dynamic.ResourceInterface { return r.resource("nodes", "") }

func (r *Responder) slurmPods() dynamic.ResourceInterface {
	return r.resource("pods", r.settings.Namespace)
}

// object is the few fields that are read of each kind.
type object interface {
	pod | host | labelledHost | claim | nodeSet | tokenReview
}

func get[T object](ctx context.Context, from dynamic.ResourceInterface, name string) (T, error) {
	raw, err := from.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return *new(T), err
	}
	return decode[T](raw)
}

func list[T object](ctx context.Context, from dynamic.ResourceInterface, options metav1.ListOptions) ([]T, error) {
	var all []T
	options.Limit = pageSize
	for {
		page, err := from.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			item, err := decode[T](&page.Items[i])
			if err != nil {
				return nil, err
			}
			all = append(all, item)
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return all, nil
		}
	}
}

func decode[T object](raw *unstructured.Unstructured) (T, error) {
	var decoded T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &decoded); err != nil {
		return decoded, fmt.Errorf("the %s %s cannot be read: %w", raw.GetKind(), raw.GetName(), err)
	}
	return decoded, nil
}

// refused reports whether the API server answered with a no, so that the request changed nothing.
func refused(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && status.Status().Code < http.StatusInternalServerError && !apierrors.IsTooManyRequests(err)
}

// failed is the result of a step whose request ended in err.
func failed(req step.Request, err error) step.Result {
	r := step.Resultf(step.Unknown, "%v", err)
	switch {
	case apierrors.IsForbidden(err):
		r.Permanent = true
	case !errors.Is(err, holder.ErrNoPod) && !refused(err):
		r.Away = awayName
	}
	return r.WithProgress(req.Progress)
}
