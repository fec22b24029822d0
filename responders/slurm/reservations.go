package slurm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// maintenance is the nodes in active maintenance reservations that are not nodemend's.
type maintenance struct {
	everyNode bool
	nodes     map[string]bool
}

func (m maintenance) covers(name string) bool { return m.everyNode || m.nodes[name] }

func (r *Responder) readMaintenance(ctx context.Context) (maintenance, error) {
	out, err := r.run(ctx, "scontrol", "--all", "-o", "show", "reservation")
	if err != nil {
		return maintenance{}, err
	}
	m, err := parseMaintenance(out)
	if err != nil {
		return maintenance{}, fmt.Errorf("scontrol show reservation: %w", err)
	}
	return m, nil
}

func parseMaintenance(out []byte) (maintenance, error) {
	if err := checkWhole(out); err != nil {
		return maintenance{}, err
	}
	m := maintenance{nodes: map[string]bool{}}
	if bytes.HasPrefix(out, []byte("No reservations in the system")) {
		return m, nil
	}
	afterFreeText := false
	for line := range bytes.Lines(out) {
		res, ok := parseReservation(bytes.TrimSuffix(line, []byte("\n")))
		if !ok {
			if afterFreeText || len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			return maintenance{}, fmt.Errorf("%.80q is not a whole record of a reservation", line)
		}
		afterFreeText = hasFreeText(line)
		if !res.foreignMaintenance() {
			continue
		}
		if err := m.add(res.hostlist); err != nil {
			return maintenance{}, fmt.Errorf("reservation %.80q: %w", res.name, err)
		}
	}
	return m, nil
}

func (m *maintenance) add(hostlist string) error {
	switch hostlist {
	case "", "(null)": // it holds only licences
	case "ALL":
		m.everyNode = true
	default:
		names, err := cluster.Expand(hostlist)
		if err != nil {
			return err
		}
		for _, name := range names {
			m.nodes[name] = true
		}
	}
	return nil
}

type reservation struct {
	name, hostlist, flags, state string
}

func parseReservation(line []byte) (reservation, bool) {
	line, isRecord := bytes.CutPrefix(line, []byte("ReservationName="))
	name, rest, _ := bytes.Cut(line, []byte(" StartTime=")) // a name may hold spaces
	hostlist, hasNodes := field(rest, " Nodes=")
	flags, _ := field(rest, " Flags=")
	state, hasState := field(rest, " State=")
	return reservation{string(name), string(hostlist), string(flags), string(state)}, isRecord && hasNodes && hasState
}

func (r reservation) foreignMaintenance() bool {
	return r.state == "ACTIVE" && slices.Contains(strings.Split(r.flags, ","), "MAINT") &&
		!strings.HasPrefix(r.name, cluster.ReservationPrefix)
}
