package redfish

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/stmcginnis/gofish"

	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// requestTimeout bounds one request. BMCs are slow.
const requestTimeout = 30 * time.Second

// fleet is the BMCs of all nodes. It reads the password and the pins at each use, so a change needs no restart.
type fleet struct {
	addresses          addressBook
	user, passwordFile string
	// trust is nil for the system's CAs.
	trust    *tls.Config
	pinsFile string
	refusals refusals
}

// bmc is one call's way to one BMC. It holds no session and no connection, so it needs no closing.
type bmc struct {
	*gofish.APIClient
	node, host, user string
	transport        *transport
}

// noPasswordError means that the BMC was not contacted, since the site has not yet given a password.
type noPasswordError string

func (file noPasswordError) Error() string { return "the BMC's password is not in " + string(file) }

func (f *fleet) password(node string) (string, error) {
	file := strings.ReplaceAll(f.passwordFile, nodeMark, node)
	data, err := os.ReadFile(file)
	password := strings.TrimRight(string(text.Decode(data)), "\r\n")
	if password == "" && (err == nil || os.IsNotExist(err)) {
		return "", noPasswordError(file)
	}
	return password, err
}

func (f *fleet) connect(ctx context.Context, node string) (*bmc, error) {
	host, err := f.addresses.of(node)
	if err != nil {
		return nil, err
	}
	password, err := f.password(node)
	if err != nil {
		return nil, err
	}
	trust, err := f.tlsFor(node)
	if err != nil {
		return nil, err
	}
	b := &bmc{node: node, host: host, user: f.user, transport: &transport{
		login: login{host, f.user, password}, refusals: &f.refusals,
		// No proxy, and a new connection each time: some BMCs reset one that is used again.
		next: lease.Guard(&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}),
	}}
	b.APIClient, err = gofish.ConnectContext(ctx, gofish.ClientConfig{
		Endpoint:   "https://" + host,
		HTTPClient: &http.Client{Transport: b.transport, Timeout: requestTimeout, CheckRedirect: keepMethod},
	})
	return b, b.explain(err, "read the service root", roleToRead)
}

// keepMethod follows no redirect that would turn a POST into a GET, whose success would mean nothing.
func keepMethod(next *http.Request, before []*http.Request) error {
	if next.Method != before[0].Method || len(before) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

// link is a reference to another resource.
type link struct {
	Path string `json:"@odata.id"`
}

// get reads a resource, or the parts of it that gofish does not give.
func get[T any](b *bmc, path string) (resource T, err error) {
	if !strings.HasPrefix(path, "/") {
		return resource, errors.New("it gives no link to that")
	}
	response, err := b.Get(path)
	if err != nil {
		return resource, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&resource); err != nil {
		return resource, fmt.Errorf("%.100s is not what Redfish describes: %w", path, err)
	}
	return resource, nil
}

func (b *bmc) advise(problem, fix string) error {
	return step.AdvisedError{Problem: "the BMC " + b.host + " " + problem, Fix: fix}
}
