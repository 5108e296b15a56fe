package checks

import (
	"fmt"
	"time"
)

type maintenance struct{}

const (
	day           = 24 * time.Hour
	maintainedFor = 365 * day
)

var ruleArchived = Rule{
	ID: "repository-archived", Severity: Warning,
	Reason: "The owner has archived the repository, so flaws in it won't be fixed.",
	Fix:    "Look in its README for a successor.",
}

func (maintenance) Info() Info {
	return Info{
		ID: "maintenance", Title: "Maintenance", Group: groupPractices, Weight: 5, Needs: NeedRepository | NeedActivity,
		Explanation: "Looks for a commit on the default branch, or a release on GitHub or the package registry, in the last 365 days. In a monorepo, only commits in the server's folder count. Pushes to other branches don't.\n\n" +
			"It fails when there is neither. It is skipped when there is no repository.",
		Fix:   "Commit or release at least once a year, if only to update dependencies.",
		Rules: []Rule{ruleArchived},
	}
}

func (maintenance) Check(facts *Facts, now time.Time) Result {
	activity, repo := facts.Activity.Value, facts.Repository.Value
	if activity == nil || repo == nil {
		return unanswered(facts.Activity.Missing)
	}
	result := Result{Status: Fail, Summary: "no commit or release in 365 days"}
	for _, last := range []struct {
		what  string
		event *Event
	}{{"commit", activity.Commit}, {"release", activity.Release}} {
		if last.event == nil {
			continue
		}
		text := fmt.Sprintf("Last %s on %s", last.what, last.event.Date.UTC().Format(time.DateOnly))
		result.Evidence = append(result.Evidence, Evidence{Text: text, URL: last.event.URL})
		if age := now.Sub(last.event.Date); age <= maintainedFor && result.Status != Pass {
			result.Status, result.Summary = Pass, fmt.Sprintf("last %s %s", last.what, daysAgo(age))
		}
	}
	if len(result.Evidence) == 0 {
		result.Evidence = []Evidence{{Text: "The repository has no commit and no release", URL: repo.URL}}
	}
	if result.Status == Fail && facts.Activity.Missing != nil {
		result = unanswered(facts.Activity.Missing)
	}
	if repo.Archived {
		finding := ruleArchived.finding(repo.Name + " is archived")
		finding.URL = repo.URL
		result.Findings = append(result.Findings, finding)
	}
	return result
}

func daysAgo(age time.Duration) string {
	switch days := int(age / day); {
	case days < 1:
		return "today"
	case days == 1:
		return "1 day ago"
	default:
		return fmt.Sprintf("%d days ago", days)
	}
}
