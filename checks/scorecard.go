package checks

import (
	"math"
	"strconv"
	"strings"
	"time"
)

type scorecard struct{}

const (
	scorecardWeight = 15
	scorecardPasses = 7
)

func (scorecard) Info() Info {
	return Info{
		ID: "scorecard", Title: "OpenSSF Scorecard", Group: groupPractices, Weight: scorecardWeight, Needs: NeedScorecard,
		Explanation: "Takes the repository's stored OpenSSF Scorecard result, which rates its development practices from 0 to 10. The result describes the commit and date shown, which may not be the package's.\n\n" +
			"From 7 it passes. Under 7 it is partial, and earns 15 × score / 10. It is skipped when Scorecard has no result, as for most small projects.",
		Fix: "Run the Scorecard action with publish_results, and work on its lowest checks: branch protection, pinned dependencies, token permissions and a security policy are the usual ones.",
	}
}

func (scorecard) Check(facts *Facts, _ time.Time) Result {
	card := facts.Scorecard.Value
	if card == nil {
		return unanswered(facts.Scorecard.Missing)
	}
	score := strconv.FormatFloat(card.Score, 'f', -1, 64)
	summary, text := score, "Scorecard gives "+score+" of 10"
	if card.Commit != "" {
		summary += " at " + card.Commit[:min(7, len(card.Commit))]
		text += " at commit " + card.Commit
	}
	if !card.Date.IsZero() {
		summary += ", " + card.Date.Format(time.DateOnly)
		text += " on " + card.Date.Format(time.DateOnly)
	}
	result := Result{Status: Pass, Summary: summary, Evidence: []Evidence{{Text: text, URL: card.URL}}}
	if card.Score < scorecardPasses {
		// A hundredth of the score is worth a whole number of Points, so this is exact.
		result.Status, result.Earned = Partial, scorecardWeight*Points(math.Round(card.Score*100))
		if len(card.Weakest) > 0 {
			result.Evidence = append(result.Evidence, Evidence{Text: "Weakest: " + strings.Join(card.Weakest, ", ")})
		}
	}
	return result
}
