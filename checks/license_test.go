package checks

import (
	"testing"
	"time"
)

func TestLicenseCheck(t *testing.T) {
	const (
		open        = "Released under the MIT License."
		rider       = `"Commons Clause" License Condition v1.0`
		forDocs     = "Creative Commons Attribution 4.0 International"
		unknown     = "See the manifest."
		notApproved = "license-not-approved"
	)
	files := func(texts ...string) (all []Text) {
		for _, text := range texts {
			all = append(all, Text{Value: text, Location: Location{File: "LICENSE"}})
		}
		return all
	}
	for name, c := range map[string]struct {
		read     License
		status   Status
		rules    string
		inOutage Status
	}{
		"GitHub's word":             {License{Detected: "GPL-3.0", Files: files(unknown)}, Pass, "", Pass},
		"GitHub's word against":     {License{Detected: "CC0-1.0", Declared: "ISC"}, Fail, notApproved, Fail},
		"on to the manifest":        {License{Detected: "NOASSERTION", Declared: "(MIT OR Apache-2.0)", Files: files(unknown)}, Pass, "", Pass},
		"on to the classifiers":     {License{Declared: "UNKNOWN", Classifiers: []string{"License :: OSI Approved :: BSD License"}}, Pass, "", Pass},
		"on to the text":            {License{Detected: "NOASSERTION", Declared: "SEE LICENSE IN LICENSE", Files: files(forDocs, open)}, Pass, "", Pass},
		"a text that isn't open":    {License{Files: files(forDocs)}, Fail, notApproved, Fail},
		"the package's own terms":   {License{Detected: "MIT", Declared: "BUSL-1.1"}, Fail, notApproved, Fail},
		"a rider":                   {License{Detected: "NOASSERTION", Declared: "MIT", Files: files(rider)}, Fail, notApproved, Fail},
		"a choice":                  {License{Declared: "AGPL-3.0 OR BUSL-1.1", Files: files(rider)}, Pass, "license-conflict", Pass},
		"a second, narrower file":   {License{Detected: "MIT", Files: files(open, rider)}, Pass, "license-conflict", Pass},
		"two files, and no word":    {License{Files: files(open, rider)}, Skip, "", Error},
		"UNLICENSED":                {License{Declared: "UNLICENSED"}, Fail, "no-license", Error},
		"UNLICENSED, with a file":   {License{Detected: "MIT", Declared: "UNLICENSED"}, Pass, "license-conflict", Pass},
		"a file that we don't know": {License{Detected: "NOASSERTION", Declared: "SEE LICENSE IN LICENSE", Files: files(unknown)}, Skip, "", Error},
		"none":                      {License{}, Fail, "no-license", Error},
		"a placeholder":             {License{Declared: "UNKNOWN"}, Fail, "no-license", Error},
	} {
		t.Run(name, func(t *testing.T) {
			facts := &Facts{License: Fact[License]{Value: &c.read}}
			expectJudgement(t, license{}, license{}.Check(facts, time.Time{}), c.status, c.rules)
			facts.License.Missing = &Missing{Outage: true, Cause: "rate-limited", Message: "GitHub's limit"}
			if got := (license{}).Check(facts, time.Time{}).Status; got != c.inOutage {
				t.Errorf("in an outage: %s, want %s", got, c.inOutage)
			}
		})
	}
	nothing := &Facts{License: Fact[License]{Missing: &Missing{Cause: "nothing-to-read", Message: "nothing to read"}}}
	expectJudgement(t, license{}, license{}.Check(nothing, time.Time{}), Skip, "")
}
