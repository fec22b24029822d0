package doctor

import (
	"context"

	"github.com/nodemend/nodemend/internal/server/feed"
	"github.com/nodemend/nodemend/internal/step"
)

const noFeed blocked = "it is not configured"

func (x *exam) dialFeed(ctx context.Context) (host string, _ error) {
	if !x.config.Feed.On() {
		return "", noFeed
	}
	webhook, err := feed.NewWebhook(x.config.Feed.ReadURL)
	if err != nil {
		return "", step.AdvisedError{Problem: err.Error(), Fix: "write the webhook's URL, on one line, to the file that feed.url_file names"}
	}
	return webhook.Dial(ctx)
}

func (x *exam) checkFeed(context.Context) (found findings) {
	host, err := x.feed()
	if err != nil {
		found = skippedOrFailed(err, "check the feed's URL, the network and HTTPS_PROXY")
	}
	if settings := x.config.Feed; settings.On() {
		if _, err := feed.NewFormat(settings.Templates, settings.SlackEscapes); err != nil {
			found = append(found, failedWith(err, "correct the files of feed.templates; until then nodemend does not start")...)
		}
	}
	return found.or(passed("its templates work, and %s takes a connection; nothing was sent", host))
}
