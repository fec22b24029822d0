package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/store"
)

// running is what a server says of itself.
type running struct {
	view.Status
	client *api.Client
	open   []bus.Incident
}

// askServer gives nil if nothing listens.
func (x *exam) askServer(ctx context.Context) (*running, error) {
	client, err := api.ClientOf(x.config)
	if _, tokenErr := api.TokenOf(x.config).First(); tokenErr != nil {
		return nil, blocked("the operator's token cannot be read")
	} else if err != nil {
		return nil, err
	}
	s := &running{client: client}
	if s.Status, err = s.client.Status(ctx); errors.Is(err, syscall.ECONNREFUSED) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if s.open, err = s.client.Incidents(ctx, "open", true); err != nil {
		return nil, err
	}
	return s, nil
}

func (x *exam) checkServer(context.Context) findings {
	s, err := x.server()
	switch {
	case err != nil:
		return skippedOrFailed(err, "see what listens on "+x.config.Listen+": restart nodemend serve if it hangs or has another tls or auth, or set listen to a free port")
	case s == nil:
		return append(skipped("none runs at "+x.config.Listen+"; nodemend serve starts it"), x.strayReservations()...)
	}
	found := passed("it runs in %s mode, with the policy %s and %s", s.Mode, s.Revision, text.Count(len(s.open), "open incident"))
	if s.Mode != x.config.Mode() {
		found = append(found, warned("the configuration says "+x.config.Mode()+", which the server has not read", "restart nodemend serve")...)
	}
	for _, problem := range []string{s.PolicyError, s.PolicyUnverified} {
		if problem != "" {
			found = append(found, failed("it does not accept the policy: "+problem, "correct it until nodemend policy check DIR and nodemend policy test DIR pass")...)
		}
	}
	for _, link := range s.Links {
		if !link.Up && link.Error != "" {
			found = append(found, failed(fmt.Sprintf("its link to %s is down: %s", link.Name, link.Error),
				"if the link works for doctor, compare the server's user, PATH and environment with this shell's")...)
		}
	}
	for _, loss := range s.Losses {
		found = append(found, warned("its store has lost something: "+loss.What, "check the disk and the open incidents, then: nodemend unpause")...)
	}
	if len(s.Orphans) > 0 {
		nodes := cluster.Compress(s.Orphans)
		found = append(found, warned(nodes+" is drained under nodemend's tag, with no incident to return it", "nodemend undrain '"+nodes+"'")...)
	}
	return append(found, leftoversOf(s)...)
}

func (x *exam) checkNATS(ctx context.Context) findings {
	options, err := server.StoreOptions(x.config, zerolog.Nop())
	if err != nil {
		return failedWith(err, "write the secret to that file, and let "+x.user+" read it")
	}
	if options.URL == "" {
		return x.checkEmbeddedNATS(ctx, options)
	}
	seen, err := store.Inspect(ctx, options)
	if err != nil {
		return failedWith(err, "check nats.url, nats.user or nats.credentials_file, and nats.tls, and that the servers are 2.12 or later with JetStream on")
	}
	found := passed("%s is version %s, with JetStream", seen.Address, seen.Version)
	if len(seen.Missing) > 0 {
		found[0].Summary += "; nodemend serve will create " + strings.Join(seen.Missing, " and ")
	}
	for _, name := range seen.NearlyFull {
		found = append(found, warned("the stream "+name+" has used over 80% of its max_bytes", "nats stream edit "+name+" --max-bytes SIZE")...)
	}
	for _, name := range seen.UnderReplicated {
		found = append(found, warned("the stream "+name+" has fewer than 3 replicas, so it stops when one server does", "nats stream edit "+name+" --replicas 3")...)
	}
	return found
}

func (x *exam) checkEmbeddedNATS(ctx context.Context, options store.Options) findings {
	if err := store.CheckEmbedded(options); err != nil {
		return failedWith(err, "correct the section nats")
	}
	s, err := x.server()
	if s != nil {
		return passed("embedded in the running server, in %s", options.DataDir)
	}
	if err := checkWritable(options.DataDir); err != nil {
		return failed(fmt.Sprintf("the embedded store cannot be kept in %s: %v", options.DataDir, err), "let "+x.user+" write there, or set data_dir")
	}
	if options.Listen != "" && err == nil {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", options.Listen); err == nil {
			conn.Close()
			return failed("another program listens on "+options.Listen, "set nats.listen to a free port")
		}
	}
	return passed("embedded; %s can be written", options.DataDir)
}
