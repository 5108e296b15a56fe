// Package secret finds credentials, and keeps them out of what is printed or stored.
package secret

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A Span is a credential within a text.
type Span struct {
	// Kind names it for people, such as "a GitHub token".
	Kind       string
	Start, End int
}

// A format's first group is the secret part. Its markers spare most text the regexp.
type format struct {
	kind    string
	markers []string
	pattern *regexp.Regexp
}

var formats = []format{
	{"a GitHub token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, regexp.MustCompile(`\b(?:gh[pousr]|github_pat)_(\w{30,})`)},
	{"a GitLab token", []string{"glpat-"}, regexp.MustCompile(`\bglpat-([\w-]{20,})`)},
	{"an npm token", []string{"npm_"}, regexp.MustCompile(`\bnpm_([A-Za-z0-9]{36,})`)},
	{"a PyPI token", []string{"pypi-AgE"}, regexp.MustCompile(`\bpypi-(AgE[\w-]{40,})`)},
	{"an AWS access key", []string{"AKIA", "ASIA"}, regexp.MustCompile(`\bA[KS]IA([A-Z0-9]{16})\b`)},
	{"a Google API key", []string{"AIza"}, regexp.MustCompile(`\bAIza([\w-]{35})`)},
	{"a Slack token", []string{"xox"}, regexp.MustCompile(`\bxox[abprs]-([A-Za-z0-9-]{20,})`)},
	{"a Stripe key", []string{"k_live_"}, regexp.MustCompile(`\b[sr]k_live_([A-Za-z0-9]{20,})`)},
	{"a Hugging Face token", []string{"hf_"}, regexp.MustCompile(`\bhf_([A-Za-z0-9]{30,})`)},
	{"an API key", []string{"sk-"}, regexp.MustCompile(`\bsk-((?:[a-z0-9]+-){0,2}[A-Za-z0-9_]{20}[\w-]*)`)},
	{"a signed token", []string{"eyJ"}, regexp.MustCompile(`\beyJ([\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})`)},
	{"a private key", []string{"PRIVATE KEY-----"}, regexp.MustCompile(`PRIVATE KEY-----\s*((?:[A-Za-z0-9+/=]{16,}\s*){2,})`)},
	{"a password in a URL", []string{"://"}, regexp.MustCompile(`://[^\s:/@]*:([^\s/@]{8,})@`)},
	{"a bearer token", []string{"Bearer "}, regexp.MustCompile(`Bearer ([\w.~+/-]{24,}=*)`)},
}

var placeholder = regexp.MustCompile(`(?i)example|your|xxxx|\.\.\.|1234567|abcdefg|passw|secret|placeholder|redacted|[<{$*]`)

// Find returns the credentials in text. Placeholders and examples aren't among them.
func Find(text string) []Span {
	if !hasKeyLikeWord(text) {
		return nil
	}
	var spans []Span
	for _, f := range formats {
		if !containsAny(text, f.markers) {
			continue
		}
		for _, match := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
			if value := text[match[2]:match[3]]; looksRandom(value) && !placeholder.MatchString(value) {
				spans = append(spans, Span{f.kind, match[2], match[3]})
			}
		}
	}
	return spans
}

// Mask overwrites each credential with asterisks. The length stays, and so do offsets.
func Mask(text string) string {
	spans := Find(text)
	if len(spans) == 0 {
		return text
	}
	masked := []byte(text)
	for _, span := range spans {
		for i := span.Start; i < span.End; i++ {
			masked[i] = '*'
		}
	}
	return string(masked)
}

// hasKeyLikeWord spares plain prose the search for each format. Every
// credential has a word in which the kind of character changes twice.
func hasKeyLikeWord(text string) bool {
	const shortest = 13
	for len(text) >= shortest {
		word, rest, _ := strings.Cut(text, " ")
		if len(word) >= shortest && kindChanges(word) >= 2 {
			return true
		}
		text = rest
	}
	return false
}

func containsAny(text string, markers []string) bool {
	for _, marker := range markers {
		if strings.Contains(text, marker) {
			return true
		}
	}
	return false
}

// looksRandom tells keys from words by how often the kind of character changes.
func looksRandom(value string) bool {
	changes := kindChanges(value)
	return changes >= 2 && changes*8 >= len(value)
}

func kindChanges(value string) int {
	kind := func(c byte) int {
		switch {
		case c >= '0' && c <= '9':
			return 1
		case c >= 'A' && c <= 'Z':
			return 2
		case c >= 'a' && c <= 'z':
			return 3
		}
		return 0
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		before, now := kind(value[i-1]), kind(value[i])
		capitalisedWord := before == 2 && now == 3
		if before != now && before != 0 && now != 0 && !capitalisedWord {
			changes++
		}
	}
	return changes
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// MaskJSON masks the credentials in each string of valid JSON, however it is escaped.
func MaskJSON(raw []byte) []byte {
	return jsonString.ReplaceAllFunc(raw, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil || len(Find(text)) == 0 {
			return quoted
		}
		masked, _ := json.Marshal(Mask(text))
		return masked
	})
}
