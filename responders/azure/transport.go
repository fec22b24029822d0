package azure

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/prometheus/common/config"

	"github.com/nodemend/nodemend/internal/lib/lease"
)

const (
	// requestTimeout covers one request and the sign-in before it.
	requestTimeout = 45 * time.Second
	maxRetryAfter  = 24 * time.Hour
)

// transport sends requests to Azure, and follows no redirect: that would send a PUT a second time.
type transport struct {
	// direct takes plain HTTP, which only the VM's metadata service speaks. Its token must not pass a proxy.
	direct  *http.Client
	proxied *http.Client
}

func newTransport(caFile string) (transport, error) {
	roots, err := trustedRoots(caFile)
	if err != nil {
		return transport{}, fmt.Errorf("azure.ca_file: %w", err)
	}
	// Requests are minutes apart, and a stale connection would leave the outcome of one unknown.
	fresh := config.WithKeepAlivesDisabled()
	direct, err := config.NewClientFromConfig(config.HTTPClientConfig{}, "azure", fresh)
	if err != nil {
		return transport{}, err
	}
	// The library's own CAFile would replace the system's CAs, and azure.ca_file adds to them.
	trust := config.WithNewTLSConfigFunc(func(context.Context, *config.TLSConfig, ...config.TLSConfigOption) (*tls.Config, error) {
		return &tls.Config{RootCAs: roots}, nil
	})
	proxied, err := config.NewClientFromConfig(config.HTTPClientConfig{ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true}}, "azure", fresh, trust)
	if err != nil {
		return transport{}, err
	}
	direct.Transport = lease.Guard(direct.Transport)
	proxied.Transport = lease.Guard(proxied.Transport)
	return transport{direct: direct, proxied: proxied}, nil
}

func (t transport) Do(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == "http" {
		return t.direct.Do(req)
	}
	return t.proxied.Do(req)
}

// trustedRoots gives nil for the system's roots alone.
func trustedRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return roots, nil
}

// clientOptions turns azcore's retries off: the PUT is not idempotent, and a step never sleeps.
func clientOptions(client transport) policy.ClientOptions {
	return policy.ClientOptions{Transport: client, Retry: policy.RetryOptions{MaxRetries: -1}}
}

// neverSent reports whether a request surely did not reach Azure.
func neverSent(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, failed := errors.AsType[*net.OpError](err)
	return untrusted || errors.Is(err, lease.ErrLapsed) || failed && (op.Op == "dial" || op.Op == "proxyconnect")
}

// temporary reports whether a status says "not now", and nothing about the request.
func temporary(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
}

// retryAfter reads a Retry-After header, in seconds or as a date.
func retryAfter(header string, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, 0), maxRetryAfter)
}
