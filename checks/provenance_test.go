package checks

import (
	"strings"
	"testing"
	"time"
)

func TestProvenanceCheck(t *testing.T) {
	const notes, fork = "https://github.com/acme/notes", "https://github.com/stranger/notes"
	outage := &Missing{Outage: true, Cause: "no-trust-root", Message: "no trust root"}
	for name, c := range map[string]struct {
		fact          Fact[Provenance]
		status        Status
		rule, summary string
	}{
		"verified":            {Fact[Provenance]{Value: &Provenance{Repository: notes, Expected: notes}}, Pass, "", "built from acme/notes"},
		"nothing to compare":  {Fact[Provenance]{Value: &Provenance{Repository: "https://gitlab.com/a/b"}}, Pass, "", "built from gitlab.com/a/b"},
		"invalid":             {Fact[Provenance]{Value: &Provenance{Invalid: "another digest"}}, Fail, "attestation-invalid", "doesn't verify"},
		"elsewhere":           {Fact[Provenance]{Value: &Provenance{Repository: fork, Expected: notes, Elsewhere: true}}, Fail, "built-elsewhere", "another repository"},
		"invalid, and outage": {Fact[Provenance]{Value: &Provenance{Invalid: "x"}, Missing: outage}, Fail, "attestation-invalid", "doesn't verify"},
		"not compared":        {Fact[Provenance]{Value: &Provenance{Repository: fork}, Missing: outage}, Error, "", "no trust root"},
		"no root":             {Fact[Provenance]{Missing: outage}, Error, "", "no trust root"},
		"no attestation":      {Fact[Provenance]{Missing: &Missing{Cause: "no-attestation", Message: "none"}}, Skip, "", "none"},
	} {
		t.Run(name, func(t *testing.T) {
			result := provenance{}.Check(&Facts{Provenance: c.fact}, time.Time{})
			expectJudgement(t, provenance{}, result, c.status, c.rule)
			if !strings.Contains(result.Summary, c.summary) {
				t.Errorf("summary %q, want %q", result.Summary, c.summary)
			}
		})
	}
}

// expectJudgement compares the status and the findings' rules, which spaces
// separate, and checks what every result must have.
func expectJudgement(t *testing.T, checker Checker, result Result, status Status, rules string) {
	t.Helper()
	declared := map[string]Severity{}
	for _, rule := range checker.Info().Rules {
		declared[rule.ID] = rule.Severity
	}
	var found []string
	for _, finding := range result.Findings {
		found = append(found, finding.Rule)
		if declared[finding.Rule] != finding.Severity || strings.Contains(finding.Message, "%!") {
			t.Errorf("an undeclared or garbled finding: %+v", finding)
		}
	}
	if got := strings.Join(found, " "); result.Status != status || got != rules {
		t.Errorf("got %s with %q (%s), want %s with %q", result.Status, got, result.Summary, status, rules)
	}
	answered := result.Status != Skip && result.Status != Error
	if result.Summary == "" || answered && len(result.Evidence) == 0 || answered == (result.Cause != "") {
		t.Errorf("an incomplete result: %+v", result)
	}
}
