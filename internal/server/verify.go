package server

import (
	"context"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/storage"
)

// StorageVerifier runs storage verify with the responders of e.
func StorageVerifier(c *config.Config, e *Responders, checks func() *step.Checks) api.Verifier {
	return func(ctx context.Context, o storage.VerifyOptions) (storage.Report, error) {
		site := storage.Site{Storage: checks().Storage, Slurm: e.Slurm, Probe: withTimeout(e.Mounts)}
		pods, err := Kubernetes(c)
		if err != nil {
			return storage.Report{}, err
		}
		if pods != nil {
			// A poll through the holder would tend the cordons, which is for the running server alone.
			site.Pods, site.Slurm = pods, e.Hosts.Holder.Scheduler
		}
		return storage.Verify(ctx, site, o)
	}
}
