package gather

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/internal/buildinfo"
	"github.com/mcpassay/mcpassay/internal/endpoint"
	"github.com/mcpassay/mcpassay/internal/mcpclient"
	"github.com/mcpassay/mcpassay/internal/secret"
	"github.com/mcpassay/mcpassay/internal/target"
)

const offlineEndpoint = "--offline, and endpoints are never cached"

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
		contact.URL = listing.Remotes[max(0, slices.IndexFunc(listing.Remotes, func(address string) bool { return !isTemplate(address) }))]
	}

	found := &remote{url: contact.URL}
	switch {
	case !contact.Trusted && isTemplate(contact.URL):
		return found, absent("url-template", "its URL has variables; fill them in with --endpoint")
	case j.config.Offline && contact.Trusted && isRemotePlainHTTP(contact.URL):
		found.endpoint.Value = &checks.Endpoint{URL: secret.CleanURL(contact.URL), Outcome: checks.PlainHTTP, Detail: "its URL is plain HTTP"}
		found.surface.Missing = &checks.Missing{Outage: true, Cause: "offline", Message: offlineEndpoint}
		return found, nil
	case j.config.Offline:
		return found, outage("offline", offlineEndpoint)
	}
	found.endpoint, found.surface = endpoint.Inspect(j.ctx, contact)
	return found, nil
}

func isTemplate(address string) bool { return strings.ContainsAny(address, "{<") }

func isRemotePlainHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && mcpclient.RemotePlainHTTP(parsed)
}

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
