package server

import (
	"context"

	"github.com/nodemend/nodemend/internal/alertmanager/ingest"
	"github.com/nodemend/nodemend/internal/alertmanager/pager"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/responders/notify"
)

func (t *term) attachAlertmanager(ctx context.Context, c *config.Config) error {
	silences, receivers := t.controller.StoredAlertmanager()
	if len(silences) > 0 && (len(c.Alertmanager.URLs) == 0 || c.Alertmanager.SendOnly) {
		t.controller.Tell(ctx, core.Silences{}) // nobody could end them any more
	}
	if len(c.Alertmanager.URLs) == 0 {
		t.log.Warn().Msg("alertmanager.url is not set, so nobody is paged for a fault that is only observed, that no rule matches, or that needs a person")
		return nil
	}
	settings := notify.Settings{URLs: c.Alertmanager.URLs, Token: c.Alertmanager.Token.Read}
	sender, err := notify.New(settings)
	if err != nil {
		return err
	}
	p := pager.New(t.controller.Status, sender, t.log)
	p.Page = view.PageURL(c.Web.URL)
	t.attach(p.Run, p.Link)
	if c.Alertmanager.SendOnly {
		return nil
	}
	reader, err := notify.NewReader(settings)
	if err != nil {
		return err
	}
	w := ingest.NewWatcher(ingest.WatcherOptions{
		API: reader, Sink: t.store, Tell: t.controller.Tell, TellAndWait: t.controller.TellAndWait, Receiver: c.Alertmanager.Receiver, Log: t.log,
	}, silences, receivers)
	w.Start(ctx)
	t.controller.BeforeActing(w.RefreshSilences)
	p.InhibitDuringReboots(w, c.NodeLabels)
	t.attach(w.Run, w.Link)
	t.webhookListeners = append(t.webhookListeners, w.Heard)
	return nil
}
