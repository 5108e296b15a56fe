package checks

import (
	"strings"
	"testing"
	"time"
)

func TestPackageNameCheck(t *testing.T) {
	year := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
	popular := Lookalike{Name: "acme-notes", Difference: "one letter left out", FirstPublished: year(2024)}
	sameOwner, doubtful, undated := popular, popular, popular
	sameOwner.SharedOwner, doubtful.Doubtful, undated.FirstPublished = "acme", true, time.Time{}
	outage := &Missing{Outage: true, Cause: "unreachable", Message: "npm can't be reached"}
	for name, c := range map[string]struct {
		published time.Time
		others    []Lookalike
		missing   *Missing
		status    Status
		rules     string
	}{
		"alone":                     {year(2026), nil, nil, Pass, ""},
		"a squat":                   {year(2026), []Lookalike{popular}, nil, Fail, "lookalike-name"},
		"the same owner":            {year(2026), []Lookalike{sameOwner}, nil, Pass, ""},
		"older":                     {year(2020), []Lookalike{popular}, nil, Pass, ""},
		"of unknown age":            {time.Time{}, []Lookalike{popular}, nil, Fail, "lookalike-name"},
		"the other of unknown age":  {year(2020), []Lookalike{undated}, nil, Fail, "lookalike-name"},
		"doubtful":                  {year(2026), []Lookalike{doubtful}, nil, Pass, "similar-name"},
		"doubtful and older":        {year(2020), []Lookalike{doubtful}, nil, Pass, ""},
		"exempt from one only":      {year(2026), []Lookalike{sameOwner, doubtful, popular}, nil, Fail, "lookalike-name"},
		"an outage":                 {year(2026), []Lookalike{doubtful}, outage, Error, "similar-name"},
		"a squat seen in an outage": {year(2026), []Lookalike{popular}, outage, Fail, "lookalike-name"},
	} {
		t.Run(name, func(t *testing.T) {
			result := packageName{}.Check(&Facts{
				Package:    Fact[Package]{Value: &Package{Ecosystem: NPM, Name: "acme-ntes", FirstPublished: c.published}},
				Lookalikes: Fact[[]Lookalike]{Value: &c.others, Missing: c.missing},
			}, time.Time{})
			expectJudgement(t, packageName{}, result, c.status, c.rules)
			if c.status == Fail && !strings.Contains(result.Findings[0].Message, "probably meant acme-notes") {
				t.Errorf("the finding doesn't name the popular package: %q", result.Findings[0].Message)
			}
		})
	}
	noPackage := &Facts{Package: Fact[Package]{Missing: &Missing{Cause: "no-package", Message: "no package"}}}
	expectJudgement(t, packageName{}, packageName{}.Check(noPackage, time.Time{}), Skip, "")
	notCompared := &Facts{Package: Fact[Package]{Value: &Package{Name: "a"}}}
	expectJudgement(t, packageName{}, packageName{}.Check(notCompared, time.Time{}), Error, "")
}
