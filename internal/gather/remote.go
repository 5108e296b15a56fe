package gather

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/internal/buildinfo"
	"github.com/mcpassay/mcpassay/internal/endpoint"
	"github.com/mcpassay/mcpassay/internal/target"
)

// remote is what came of the handshake with the server's endpoint.
type remote struct {
	url      string
	endpoint checks.Fact[checks.Endpoint]
	surface  checks.Fact[checks.Surface]
}

func (j *job) inspectRemote() (*remote, error) {
	contact := endpoint.Target{Header: j.request.Header, UserAgent: buildinfo.UserAgent()}
	if typed := j.request.Side(target.Endpoint); typed != nil {
		contact.URL, contact.Trusted = typed.URL, true
	} else if listing, err := j.listing(); listing == nil || len(listing.Remotes) == 0 {
		return nil, cmp.Or(err, absent("no-endpoint", "no remote endpoint"))
	} else {
		contact.URL = listing.Remotes[max(0, slices.IndexFunc(listing.Remotes, func(url string) bool { return !isTemplate(url) }))]
	}

	found := &remote{url: contact.URL}
	switch {
	case !contact.Trusted && isTemplate(contact.URL):
		return found, absent("url-template", "its URL has variables; fill them in with --endpoint")
	case j.config.Offline:
		return found, outage("offline", "--offline, and endpoints are never cached")
	}
	found.endpoint, found.surface = endpoint.Inspect(j.ctx, contact)
	return found, nil
}

func isTemplate(url string) bool { return strings.ContainsAny(url, "{<") }

func (j *job) endpointFact() (*checks.Endpoint, error) {
	found, err := j.remote.get()
	switch {
	case err != nil:
		return nil, err
	case found.endpoint.Missing != nil:
		return found.endpoint.Value, (*missingError)(found.endpoint.Missing)
	}
	return found.endpoint.Value, nil
}
