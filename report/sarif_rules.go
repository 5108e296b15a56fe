package report

import (
	"cmp"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
)

// Code scanning reads a security-severity over 9 as critical, and one from 4 to
// 6.9 as medium. A note has none, which keeps it out of the security alerts.
var sarifSeverities = map[checks.Severity]struct{ level, security string }{
	checks.Serious: {"error", "9.5"},
	checks.Warning: {"warning", "5.0"},
	checks.Note:    {"note", ""},
}

func sarifLevel(severity checks.Severity) string {
	return cmp.Or(sarifSeverities[severity].level, "warning")
}

// sarifRules lists the checks and their rules, and finds each one's index.
type sarifRules struct {
	list    []sarifRule
	sources map[string]sarifRuleSource
	indexes map[string]int
}

type sarifRuleSource struct {
	check checks.Info
	rule  checks.Rule
}

func newSARIFRules(infos []checks.Info) *sarifRules {
	rules := &sarifRules{list: []sarifRule{}, sources: map[string]sarifRuleSource{}, indexes: map[string]int{}}
	for _, info := range infos {
		for _, rule := range info.Rules {
			if rule.Severity != checks.Note && !info.CanBeSerious {
				rule.Severity = checks.Warning // an outside check's findings are at most that
			}
			rules.sources[rule.ID] = sarifRuleSource{info, rule}
			rules.index(rule.ID, rule.Severity)
		}
		// The check's own rule is for when it loses points with no finding.
		if _, taken := rules.sources[info.ID]; !taken {
			rules.sources[info.ID] = sarifRuleSource{info, checks.Rule{
				ID: info.ID, Severity: checks.Warning, Reason: info.Explanation, Fix: info.Fix,
			}}
			rules.index(info.ID, checks.Warning)
		}
	}
	return rules
}

// index returns the place of the rule for a result of this severity.
//
// Code scanning takes an alert's severity from its rule. So a finding that is
// milder than its rule goes under "RULE/SEVERITY", or a doubt would be shown as critical.
func (s *sarifRules) index(id string, severity checks.Severity) int {
	source, known := s.sources[id]
	if !known {
		source.rule = checks.Rule{ID: id, Severity: severity}
	}
	if severity != source.rule.Severity {
		id += "/" + string(severity)
	}
	index, listed := s.indexes[id]
	if !listed {
		index = len(s.list)
		s.indexes[id] = index
		s.list = append(s.list, source.describe(id, severity))
	}
	return index
}

func (s sarifRuleSource) describe(id string, severity checks.Severity) sarifRule {
	title := s.check.Title
	if s.rule.ID != s.check.ID {
		title = upperFirst(strings.ReplaceAll(s.rule.ID, "-", " "))
		if s.check.Title != "" {
			title = s.check.Title + ": " + lowerFirst(title)
		}
	}
	title = cmp.Or(title, "Finding")
	paragraphs := strings.Split(strings.TrimSpace(cmp.Or(s.rule.Reason, title)), "\n\n")

	var help sarifProse
	for _, paragraph := range paragraphs {
		help.add(paragraph)
	}
	help.addLabelled("Fix", cmp.Or(s.rule.Fix, s.check.Fix))
	help.addLabelled("More", "mcpassay explain "+s.rule.ID)

	rule := sarifRule{
		ID:               id,
		ShortDescription: sarifMessage{Text: sarifText(title)},
		FullDescription:  sarifMessage{Text: sarifText(paragraphs[0])},
		Help:             help.message(),
	}
	rule.DefaultConfiguration.Level = sarifLevel(severity)
	rule.Properties.Tags = []string{"mcp"}
	if rule.Properties.SecuritySeverity = sarifSeverities[severity].security; rule.Properties.SecuritySeverity != "" {
		rule.Properties.Tags = append(rule.Properties.Tags, "security")
	}
	if s.check.ID != "" {
		rule.Properties.Tags = append(rule.Properties.Tags, "check/"+s.check.ID)
	}
	return rule
}
