package slurm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

const (
	noSuchNode      = "Invalid node name"
	errnoNoSuchNode = 2018
)

// unusedName matches no node. Nor does it match a feature or a node set, which Slurm would expand to nodes.
func unusedName() string { return "nodemend-doctor-" + strings.ToLower(rand.Text()) + "x" }

// CheckRights learns whether Slurm lets this user change nodes, and changes none. It drains a name
// that no node has: slurmctld checks the user's rights before it looks the name up.
func (r *Responder) CheckRights(ctx context.Context) error {
	_, err := r.Drain(ctx, []string{unusedName()}, cluster.Tag)
	refusal, _ := errors.AsType[*refusal](err)
	switch {
	case refusedWith(err, noSuchNode):
		return nil
	case refusal != nil && containsAny(refusal.message, deniedMessages):
		return fmt.Errorf("%w: Slurm answers %s with %q", cluster.ErrDenied, ownUser(), refusal.message)
	}
	return err
}

// CheckRights learns whether Slurm lets the token's user change nodes, as [Responder.CheckRights] does.
func (r *REST) CheckRights(ctx context.Context) error {
	_, err := r.Drain(ctx, []string{unusedName()}, cluster.Tag)
	refusal, answered := errors.AsType[*restRefusal](err)
	switch {
	case !answered:
	case refusal.denied():
		message, _, _ := strings.Cut(refusal.message, ": ")
		return fmt.Errorf("%w: slurmrestd answers the token with %q", cluster.ErrDenied, message)
	case slices.Contains(refusal.numbers, errnoNoSuchNode) || strings.Contains(refusal.message, noSuchNode):
		return nil
	}
	return err
}
