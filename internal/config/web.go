package config

import (
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/httpurl"
)

// Web is how the page is served.
type Web struct {
	// Open lets anyone who can connect read the page, with no token.
	Open bool
	// URL is where people reach the page, for the links in pages and in the feed. It ends in a slash.
	URL string
}

type webText struct {
	Open bool `yaml:"open"`
	URL  word `yaml:"url"`
}

func (r *reader) web(c *Config, t webText) Web {
	if t.URL.Value == "" {
		return Web{t.Open, listenURL(c)}
	}
	if u, ok := httpurl.Parse(t.URL.Value); !ok || u.User != nil || strings.ContainsAny(t.URL.Value, "?# ") {
		r.fail(t.URL.Line, "web.url must be the page's address, such as https://nodemend.example.org/")
	}
	return Web{t.Open, strings.TrimSuffix(t.URL.Value, "/") + "/"}
}

func listenURL(c *Config) string {
	u := url.URL{Scheme: "http", Host: c.Listen, Path: "/"}
	if c.TLS.On() {
		u.Scheme = "https"
	}
	if host, port, _ := net.SplitHostPort(c.Listen); host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
		u.Host = net.JoinHostPort(host, port)
	}
	return u.String()
}
