package config

import (
	"time"

	"github.com/nodemend/nodemend/internal/lib/httpurl"
)

// Feed is where nodemend tells what it has done. At most one of URL and URLFile is set.
type Feed struct {
	URL     string
	URLFile Secret
	// Templates are patterns of the site's own template files.
	Templates []string
	// SlackEscapes is set unless the receiver shows text as it is.
	SlackEscapes   bool
	Quiet, MaxWait time.Duration
}

// On reports whether the feed has somewhere to go.
func (f Feed) On() bool { return f.URL != "" || f.URLFile.Set() }

// ReadURL returns the webhook's URL, which is a secret.
func (f Feed) ReadURL() (string, error) {
	if f.URLFile.Set() {
		return f.URLFile.Read()
	}
	return f.URL, nil
}

type feedText struct {
	URL       word     `yaml:"url"`
	URLFile   word     `yaml:"url_file"`
	Templates []word   `yaml:"templates"`
	Escape    word     `yaml:"escape"`
	Quiet     duration `yaml:"quiet"`
	MaxWait   duration `yaml:"max_wait"`
}

func (r *reader) feed(t feedText) Feed {
	f := Feed{
		URL: t.URL.Value, URLFile: r.secret(t.URLFile),
		SlackEscapes: r.choice("feed.escape", t.Escape, "slack", "none") == "slack",
		Quiet:        r.duration("feed.quiet", t.Quiet, 15*time.Second),
	}
	f.MaxWait = r.duration("feed.max_wait", t.MaxWait, max(2*time.Minute, f.Quiet))
	if t.MaxWait.Set() && f.MaxWait < f.Quiet {
		r.fail(t.MaxWait.Line, "feed.max_wait cannot be shorter than feed.quiet, which is %s", f.Quiet)
	}
	for _, w := range t.Templates {
		f.Templates = append(f.Templates, r.path(w.Value))
	}
	switch _, valid := httpurl.Parse(f.URL); {
	case !f.On():
		r.needsURL("feed", append(t.Templates, t.Escape)...)
	case f.URL == "":
	case f.URLFile.Set():
		r.fail(t.URL.Line, "feed takes url or url_file, not both")
	case !valid:
		r.fail(t.URL.Line, "feed.url must be like https://host/path")
	}
	return f
}
