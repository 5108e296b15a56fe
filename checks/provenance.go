package checks

import (
	"fmt"
	"strings"
	"time"
)

type provenance struct{}

var (
	ruleAttestationInvalid = Rule{
		ID: "attestation-invalid", Severity: Warning, Fails: true,
		Reason: "The release has a Sigstore attestation that doesn't verify against the file that would be installed. The file or the attestation has been changed since it was signed.",
		Fix:    "Don't rely on this release's origin. If you use a mirror, compare it with the registry. A maintainer should publish again from CI.",
	}
	ruleBuiltElsewhere = Rule{
		ID: "built-elsewhere", Severity: Warning, Fails: true,
		Reason: "The attestation is genuine, and shows that the release was built from a repository other than the one that was audited.",
		Fix:    "Audit the repository that built the release. A maintainer should publish from the repository that the package names, or name the right one.",
	}
)

func (provenance) Info() Info {
	return Info{
		ID: "provenance", Title: "Build provenance", Group: groupOrigin, Weight: 10, Needs: NeedProvenance,
		Explanation: "Verifies the release's Sigstore attestation against the registry's digest of the file that would be installed, and reads the repository and commit from the signing certificate.\n\n" +
			"It fails when an attestation exists and doesn't verify, or was built from another repository. It is skipped when there is none, which is no finding. With no trust root, or a log, authority or issuer that the root doesn't know, it is an error.\n\n" +
			"Provenance shows where a file was built. It doesn't show that the code there is safe.",
		Fix:   "Publish from GitHub Actions or GitLab CI with trusted publishing, or with `npm publish --provenance`, in the repository that the package names.",
		Rules: []Rule{ruleAttestationInvalid, ruleBuiltElsewhere},
	}
}

func (provenance) Check(facts *Facts, _ time.Time) Result {
	attested, missing := facts.Provenance.Value, facts.Provenance.Missing
	if attested == nil {
		return unanswered(missing)
	}
	failed := func(rule Rule, summary, message string) Result {
		finding := rule.finding(message)
		finding.URL = attested.URL
		return Result{Status: Fail, Summary: summary, Evidence: []Evidence{{Text: message, URL: attested.URL}}, Findings: []Finding{finding}}
	}
	if attested.Invalid != "" {
		return failed(ruleAttestationInvalid, "the attestation doesn't verify", "The attestation doesn't verify: "+attested.Invalid)
	}
	built := "built from " + strings.TrimPrefix(strings.TrimPrefix(attested.Repository, "https://"), "github.com/")
	signed := "A verified attestation says that it was built from " + attested.Repository
	if attested.Commit != "" {
		signed += " at " + attested.Commit
	}
	switch {
	case attested.Elsewhere:
		return failed(ruleBuiltElsewhere, "built from another repository", fmt.Sprintf("%s, not from %s", signed, attested.Expected))
	case missing != nil && missing.Outage:
		return unanswered(missing)
	}
	result := Result{Status: Pass, Summary: built, Evidence: []Evidence{{Text: signed, URL: attested.URL}}}
	if attested.Expected == "" {
		result.Evidence = append(result.Evidence, Evidence{Text: "The package names no repository to compare it with"})
	}
	return result
}
