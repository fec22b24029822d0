package slurm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestSlurmctldsClockDecidesWhetherAReservationIsActive(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		now := time.Now().Add(skew).Unix()
		at := func(seconds int64) restNumber { return restNumber{Set: true, Number: seconds} }
		fake := &fakeRestd{versions: []string{"v0.0.44"}, reservations: []restReservation{
			{Name: "work", Flags: []string{"MAINT"}, Hostlist: "a2", Start: at(now - 60), End: at(now + 60)},
		}}
		r := serveREST(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if !strings.HasSuffix(req.URL.Path, "/reservations/") {
				fake.ServeHTTP(w, req)
				return
			}
			list, _ := json.Marshal(fake.reservations)
			fmt.Fprintf(w, `{"last_update": {"set": true, "number": %d}, "reservations": %s}`, now, list)
		}))
		if nodes, err := r.Look(t.Context(), []string{"a2"}); err != nil || !nodes["a2"].Maintenance {
			t.Errorf("%s: someone's maintenance gives %+v, %v", skew, nodes, err)
		}
		if _, err := r.Reserve(t.Context(), "a1"); err != nil || fake.reservations[1].Start.Number > now {
			t.Errorf("%s: got %+v, %v", skew, fake.reservations, err)
		}
	}
}
