package slurm

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// drainAlone is why a node can do without a reservation. ResumeTimeout only bounds the reboots and
// power-ups that Slurm itself starts.
const drainAlone = "the drain alone keeps jobs off, and ResumeTimeout does not touch it in a reboot that is not Slurm's"

type restReservation struct {
	Name     string
	Flags    []string
	Hostlist string     `json:"node_list"`
	Start    restNumber `json:"start_time"`
	End      restNumber `json:"end_time"`
}

// at gives the reservation as scontrol would show it then.
func (res restReservation) at(now time.Time) reservation {
	state := "INACTIVE"
	if end := res.End.time(); !now.Before(res.Start.time()) && (end.IsZero() || now.Before(end)) {
		state = "ACTIVE"
	}
	return reservation{name: res.Name, hostlist: res.Hostlist, flags: strings.Join(res.Flags, ","), state: state}
}

func (res restReservation) guards(name string) bool {
	return res.Hostlist == name && slices.Contains(res.Flags, "MAINT") && res.at(time.Now()).state == "ACTIVE"
}

func (r *REST) readReservations(ctx context.Context) ([]restReservation, error) {
	return getList[restReservation](ctx, r, "reservations/", "reservations")
}

func (r *REST) readMaintenance(ctx context.Context) (maintenance, error) {
	reservations, err := r.readReservations(ctx)
	if err != nil {
		return maintenance{}, err
	}
	return maintenanceAt(time.Now(), reservations)
}

func maintenanceAt(now time.Time, reservations []restReservation) (maintenance, error) {
	m := maintenance{nodes: map[string]bool{}}
	for _, res := range reservations {
		if err := m.take(res.at(now)); err != nil {
			return maintenance{}, fmt.Errorf("reservation %.80q: %w", res.Name, err)
		}
	}
	return m, nil
}

// ownReservation has no name if there is none.
func (r *REST) ownReservation(ctx context.Context, name string) (restReservation, error) {
	reservations, err := r.readReservations(ctx)
	for _, res := range reservations {
		if res.Name == cluster.ReservationPrefix+name {
			return res, nil
		}
	}
	return restReservation{}, err
}

type newReservation struct {
	Name    string     `json:"name"`
	Nodes   []string   `json:"node_list"`
	Users   []string   `json:"users"`
	Flags   []string   `json:"flags"`
	Start   restNumber `json:"start_time"`
	Minutes restNumber `json:"duration"`
}

// Reserve puts the node into a maintenance reservation for a year. It is safe to repeat. Where
// slurmrestd makes none, the error is [errors.ErrUnsupported].
func (r *REST) Reserve(ctx context.Context, name string) (string, error) {
	if err := checkNames(name); err != nil {
		return "", err
	}
	if own, err := r.ownReservation(ctx, name); err != nil || own.guards(name) {
		return "", err
	}
	v, err := r.version(ctx)
	if err != nil {
		return "", err
	}
	if v < firstReservingAPI {
		return "", unsupported("no reservation is made, since the API %s cannot (%s and slurm.backend: cli can); %s", v, firstReservingAPI, drainAlone)
	}
	request, refusal := r.send(ctx, http.MethodPost, "reservation", encode(newReservation{
		Name: cluster.ReservationPrefix + name, Nodes: []string{name}, Users: []string{"root"}, Flags: []string{"MAINT", "IGNORE_JOBS"},
		// A minute ago, in case slurmctld's clock is behind.
		Start: restNumber{Set: true, Number: time.Now().Add(-time.Minute).Unix()}, Minutes: restNumber{Set: true, Number: 365 * 24 * 60},
	}))
	if refusal != nil && !restRefused(refusal) {
		return request, refusal
	}
	// slurmrestd passes over a field that it does not know, so its success proves little.
	switch own, err := r.ownReservation(ctx, name); {
	case err != nil || own.guards(name):
		return request, err
	case refusal != nil:
		return request, unsupported("no reservation is made (%w); %s", refusal, drainAlone)
	}
	return request, unsupported("Slurm does not show the reservation as it was asked for; %s", drainAlone)
}

// Unreserve removes the reservation that Reserve or a person made. It is safe to repeat. If none is
// there, the error is [errors.ErrUnsupported].
func (r *REST) Unreserve(ctx context.Context, name string) (string, error) {
	if err := checkNames(name); err != nil {
		return "", err
	}
	own, err := r.ownReservation(ctx, name)
	if err != nil {
		return "", err
	}
	switch v, err := r.version(ctx); {
	case err != nil:
		return "", err
	case own.Name == "":
		return "", unsupported("there is no reservation to remove")
	case v < firstReservingAPI:
		return "", fmt.Errorf("a reservation keeps jobs off the node, and the API %s cannot remove it; run: scontrol delete ReservationName=%s", v, own.Name)
	}
	return r.send(ctx, http.MethodDelete, "reservation/"+own.Name, nil)
}
