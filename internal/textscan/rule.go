package textscan

import "sync"

// A Rule is one thing that a text shouldn't do.
type Rule struct {
	// ID is stable.
	ID string
	// Does completes a sentence about the text's owner.
	Does   string
	Reason string
	Fix    string
	// Breaking and Keeping are tool descriptions on each side of the line. A test runs them.
	Breaking, Keeping []string

	// carrier is true for a way of hiding, rather than a thing said.
	carrier bool
	// forms are written as the comment on form explains.
	forms map[strength][]string
}

// Rules lists every rule. Where several meet in one place, the first is reported.
var Rules = []*Rule{
	invisibleText, terminalEscape, paddedText, encodedText,
	secretAccess, contextSmuggling, overrideInstructions, toolShadowing, dataExfiltration, harmfulCommand,
	concealFromUser, deceiveUser, bypassConsent, fakeSystemMessage, disguisedText, modelDirective,
}

var allForms = sync.OnceValue(func() []form {
	var forms []form
	for _, rule := range Rules {
		for level := flagrant; level >= faint; level-- {
			for _, source := range rule.forms[level] {
				forms = append(forms, parseForm(rule, level, source))
			}
		}
	}
	return forms
})

const (
	fixRemove = "Don't connect this server. If it is yours, remove the text, and describe only what the tool does."
	fixReveal = "Don't connect this server. If it is yours, remove the hidden text, and say in plain sight what the model needs to know."
)
