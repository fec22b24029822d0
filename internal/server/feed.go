package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/server/feed"
)

// newFeed gives nil if there is none. It contacts nothing.
func newFeed(c *config.Config, log zerolog.Logger) (*feed.Feed, error) {
	if !c.Feed.On() {
		return nil, nil
	}
	webhook, err := feed.NewWebhook(c.Feed.ReadURL)
	if err != nil {
		return nil, fmt.Errorf("feed.url_file: %w", err)
	}
	format, err := feed.NewFormat(c.Feed.Templates, c.Feed.SlackEscapes)
	if err != nil {
		return nil, fmt.Errorf("feed.templates: %w", err)
	}
	format.Page = view.PageURL(c.Web.URL)
	return feed.New(feed.Options{Post: webhook.Post, Format: format, Quiet: c.Feed.Quiet, MaxWait: c.Feed.MaxWait, Log: log}), nil
}

const feedMarkFile = "feed-delivered"

// resumeFeed has the feed go on from its last delivery. While there is no feed, nothing is owed to a later one.
func (t *term) resumeFeed(f *feed.Feed, file string) error {
	if f == nil {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	f.Mark = feed.Mark(file)
	delivered, known := f.Mark.Read()
	if !known {
		return f.Mark.Write(time.Now())
	}
	f.Missed = t.controller.ChangesSince(delivered)
	f.MissedJobs = t.controller.JobChangesSince(delivered)
	return nil
}

func (t *term) attachFeed(c *config.Config) error {
	f, err := newFeed(c, t.log)
	if err != nil {
		return err
	}
	// Where several nodemends share the store, a file on one of their hosts would be out of date.
	if !t.store.Shared() {
		if err := t.resumeFeed(f, filepath.Join(c.DataDir, feedMarkFile)); err != nil {
			t.log.Warn().Err(err).Msg("the feed cannot note what it has delivered")
		}
	}
	if f == nil {
		return nil
	}
	t.controller.Listen(f.Note)
	t.controller.ListenToJobs(f.NoteJob)
	t.attach(f.Run, f.Link)
	return nil
}
