package view

import "net/url"

// PageURL is the address of the web page, and ends in a slash. The empty one gives no links.
type PageURL string

// Of links to an incident, by its id or its node. With no name it links to the overview.
func (u PageURL) Of(name string) string {
	if u == "" || name == "" {
		return string(u)
	}
	return string(u) + "#/incident?id=" + url.QueryEscape(name)
}
