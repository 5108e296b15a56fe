package checks

import (
	"strings"
	"testing"
	"time"
)

func TestHandshake(t *testing.T) {
	const unread = "tools not inspected"
	for name, c := range map[string]struct {
		endpoint Endpoint
		status   Status
		summary  string
		findings string
	}{
		"answered":        {Endpoint{Outcome: Answered, Revision: "2026-07-28", ServerName: "recipes"}, Pass, "speaks 2026-07-28", ""},
		"over SSE":        {Endpoint{Outcome: Answered, Revision: "2024-11-05", Transport: "sse"}, Pass, "HTTP+SSE", ""},
		"newer revision":  {Endpoint{Outcome: Answered}, Pass, unread, ""},
		"OAuth":           {Endpoint{Outcome: OAuth}, Pass, unread, ""},
		"locked":          {Endpoint{Outcome: Locked}, Skip, unread, ""},
		"dead":            {Endpoint{Outcome: NoAnswer}, Fail, unread, ""},
		"plain":           {Endpoint{Outcome: PlainHTTP}, Fail, unread, "serious plain-http;"},
		"plain and read":  {Endpoint{Outcome: PlainHTTP, Revision: "2025-11-25"}, Fail, "plain HTTP", "serious plain-http;"},
		"key in the URL":  {Endpoint{Outcome: Answered, Revision: "2025-11-25", CredentialInURL: true}, Pass, "speaks", "warning credential-in-url;"},
		"unknown outcome": {Endpoint{}, Fail, unread, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := handshake{}.Check(&Facts{Endpoint: Fact[Endpoint]{Value: &c.endpoint}}, time.Time{})
			findings := ""
			for _, finding := range got.Findings {
				findings += string(finding.Severity) + " " + finding.Rule + ";"
			}
			if got.Status != c.status || !strings.Contains(got.Summary, c.summary) || findings != c.findings {
				t.Errorf("got %+v", got)
			}
			if len(got.Evidence) == 0 || (got.Status == Skip) != (got.Cause != "") {
				t.Errorf("evidence or cause is missing: %+v", got)
			}
		})
	}
}

func TestHandshakeWithoutAnOutcome(t *testing.T) {
	for want, missing := range map[Status]*Missing{Skip: {Cause: "private-address"}, Error: {Outage: true, Cause: "proxy"}} {
		got := handshake{}.Check(&Facts{Endpoint: Fact[Endpoint]{Missing: missing}}, time.Time{})
		if got.Status != want || got.Cause != missing.Cause {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
