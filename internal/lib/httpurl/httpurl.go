// Package httpurl reads the address of a web server.
package httpurl

import "net/url"

// Parse accepts only a URL that has the scheme http or https, and a host. It gives no error, since that of
// net/url would quote a password.
func Parse(address string) (_ *url.URL, ok bool) {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" {
		return nil, false
	}
	return parsed, true
}
