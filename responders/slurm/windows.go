package slurm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

func checkWindowName(name string) error {
	if !cluster.IsWindowName(name) {
		return fmt.Errorf("%.80q is not the name of a maintenance window of nodemend's", name)
	}
	return nil
}

// ReserveWindow reserves nodes ahead of their maintenance. It is safe to repeat.
func (r *Responder) ReserveWindow(ctx context.Context, w cluster.Window) (string, error) {
	if err := cmp.Or(checkWindowName(w.Name), checkNames(w.Nodes...)); err != nil {
		return "", err
	}
	// "uts" gives the time in Unix seconds, which no time zone can change.
	start, minutes := w.From(time.Now())
	return r.writeReservation(ctx, "create", "reservation", "ReservationName="+w.Name, fmt.Sprint("StartTime=uts", start.Unix()),
		fmt.Sprint("Duration=", minutes), "Flags=MAINT,IGNORE_JOBS", "Users=root", "Nodes="+cluster.Compress(w.Nodes))
}

// UnreserveWindow removes what ReserveWindow made. It is safe to repeat.
func (r *Responder) UnreserveWindow(ctx context.Context, name string) (string, error) {
	if err := checkWindowName(name); err != nil {
		return "", err
	}
	return r.deleteReservation(ctx, name)
}

// findWindow also fails if this slurmrestd cannot change reservations.
func (r *REST) findWindow(ctx context.Context, name string) (found bool, now time.Time, err error) {
	if err := checkWindowName(name); err != nil {
		return false, now, err
	}
	if v, err := r.version(ctx); err != nil {
		return false, now, err
	} else if v < firstReservingAPI {
		return false, now, unsupported("the API %s cannot make or remove a reservation; %s and slurm.backend: cli can", v, firstReservingAPI)
	}
	all, err := r.readReservations(ctx)
	return slices.ContainsFunc(all.list, func(res restReservation) bool { return res.Name == name }), all.now, err
}

// ReserveWindow reserves nodes ahead of their maintenance. It is safe to repeat.
func (r *REST) ReserveWindow(ctx context.Context, w cluster.Window) (string, error) {
	if err := checkNames(w.Nodes...); err != nil {
		return "", err
	}
	found, now, err := r.findWindow(ctx, w.Name)
	if err != nil || found {
		return "", err
	}
	start, minutes := w.From(now)
	return r.send(ctx, http.MethodPost, "reservation", encode(newReservation{
		Name: w.Name, Nodes: w.Nodes, Users: []string{"root"}, Flags: []string{"MAINT", "IGNORE_JOBS"},
		Start: restNumber{Set: true, Number: start.Unix()}, Minutes: restNumber{Set: true, Number: minutes},
	}))
}

// UnreserveWindow removes what ReserveWindow made. It is safe to repeat.
func (r *REST) UnreserveWindow(ctx context.Context, name string) (string, error) {
	if found, _, err := r.findWindow(ctx, name); err != nil || !found {
		return "", err
	}
	return r.send(ctx, http.MethodDelete, "reservation/"+name, nil)
}
