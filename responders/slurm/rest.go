package slurm

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/lib/secret"
)

// RESTSettings configures a [REST]. URL and Token are needed.
type RESTSettings struct {
	// URL is where slurmrestd listens: http://host:6820, https://host/prefix or unix:///path/to/socket.
	URL string
	// Token returns a JWT. It is called for each request, so that the token can be rotated.
	Token func() (string, error)
	// User goes with a token that does not name the user to act as.
	User string
	// Version is that of the API, such as v0.0.42. If empty, it is the newest that both sides know.
	Version string
	// CAFile holds the CAs for https, in place of the system's.
	CAFile string
	// Timeout bounds each request; 30 seconds if zero.
	Timeout time.Duration
}

// Check reports a mistake in the URL or the version.
func (s RESTSettings) Check() error {
	_, badURL := parseRESTURL(s.URL)
	_, badVersion := parseAPIVersion(s.Version)
	return cmp.Or(badURL, badVersion)
}

// REST calls slurmrestd. A call that the API lacks gives an error that says what to do instead.
// It is safe for concurrent use.
type REST struct {
	base    string
	client  *http.Client
	token   func() (string, error)
	user    string
	timeout time.Duration
	turns   turns

	// pinned is 0 unless the settings name a version. negotiated is 0 until slurmrestd has been asked.
	pinned     apiVersion
	negotiated atomic.Int32

	// lastNodeCount is the size of the cluster when it was last listed.
	lastNodeCount     atomic.Int64
	partitionSuspends lastGood[map[string]bool]
	commentLock       *semaphore.Weighted

	// lastRunLock guards lastRun.
	lastRunLock *semaphore.Weighted
	lastRun     controllerRun
}

var (
	_ cluster.Scheduler   = (*REST)(nil)
	_ cluster.QueueReader = (*REST)(nil)
)

// NewREST returns a REST. It contacts nothing.
func NewREST(s RESTSettings) (*REST, error) {
	address, badURL := parseRESTURL(s.URL)
	pinned, badVersion := parseAPIVersion(s.Version)
	if err := cmp.Or(badURL, badVersion); err != nil {
		return nil, err
	}
	if s.Token == nil {
		return nil, errors.New("slurmrestd needs a token")
	}
	trust, err := secret.TrustCAs(s.CAFile)
	if err != nil {
		return nil, err
	}
	// This is plain net/http, because the agent links this package and prometheus/common/config would add megabytes to it.
	// The token goes to no proxy. A connection for each request costs little, and a write never meets a stale one.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: trust}
	base := strings.TrimSuffix(address.String(), "/")
	if address.Scheme == "unix" {
		base = "http://localhost"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", address.Path)
		}
	}
	timeout := cmp.Or(s.Timeout, defaultTimeout)
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &REST{
		base: base, client: &http.Client{Transport: lease.Guard(transport), CheckRedirect: noRedirect},
		token: s.Token, user: s.User, timeout: timeout, pinned: pinned, turns: newTurns(timeout),
		commentLock: semaphore.NewWeighted(1), lastRunLock: semaphore.NewWeighted(1),
	}, nil
}

// parseRESTURL leaves the URL out of its errors, since it may hold a password.
func parseRESTURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.RawQuery != "" || u.Fragment != "": // refused below
	case u.User != nil:
		return nil, errors.New("slurmrestd's URL takes no user or password")
	case strings.Contains(u.Path, "/slurm/v0."):
		return nil, errors.New("slurmrestd's URL must end before /slurm/VERSION")
	case (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "", u.Scheme == "unix" && u.Host == "" && u.Path != "":
		return u, nil
	}
	return nil, errors.New("slurmrestd's URL must be like http://host:6820 or unix:///path/to/socket")
}
