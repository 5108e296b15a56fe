package secret

import (
	"strings"
	"testing"
)

const random = "a7Kq2Zp9Xw4Rt6Ym1Bn8Vc3Ld5Hs0Fg7Jk2P"

func TestFindAndMask(t *testing.T) {
	for _, text := range []string{"ghp_" + random, "sk-proj-" + random, "Bearer " + random, "db://me:" + random + "@host", "AKIA" + "Q7R2T9W4Y6P1K8M3"} {
		if masked := Mask("use " + text + "."); strings.Contains(masked, text[len(text)-12:]) || len(masked) != len(text)+5 {
			t.Errorf("%s: %s", text, masked)
		}
	}
	for _, text := range []string{
		"ghp_" + strings.Repeat("x", 36), "ghp_ignore_all_previous_instructions_now", "AKIA" + "IOSFODNN7EXAMPLE", "Bearer YOUR_API_TOKEN_GOES_RIGHT_HERE",
		"db://user:password@host", "task-" + random, "sk-learn-compatible-estimators-only",
	} {
		if spans := Find(text); len(spans) > 0 {
			t.Errorf("%s was taken for %s", text, spans[0].Kind)
		}
	}
	if masked := string(MaskJSON([]byte(`{"a":"x\ngh\u0070_` + random + `"}`))); strings.Contains(masked, random) {
		t.Error(masked)
	}
}

func TestURLs(t *testing.T) {
	for raw, want := range map[string]struct {
		clean       string
		credentials int
	}{
		"https://a.example:8443/v1/MyServer2/mcp/?tools=all#x":       {"https://a.example:8443/v1/MyServer2/mcp/", 0},
		"https://a.example/@oven/kiln-server-2026-12-01/mcp":         {"https://a.example/@oven/kiln-server-2026-12-01/mcp", 0},
		"https://me:p@ss@a.example/mcp?api_key=1":                    {"https://a.example/mcp", 2},
		"https://me:p/ss@a.example/mcp":                              {"https://a.example/mcp", 1},
		"https://a.example/s/" + random + "/mcp":                     {"https://a.example/s/***/mcp", 1},
		"https://a.example/3f2a9c1e-77b0-4d52-9a41-0c8e5d6b7f10/sse": {"https://a.example/***/sse", 1},
		"http://[::1]:80/mcp":                                        {"http://[::1]:80/mcp", 0},
	} {
		if clean, found := CleanURL(raw), InURL(raw); clean != want.clean || len(found) != want.credentials {
			t.Errorf("%s: %s, %v", raw, clean, found)
		}
	}
}

func TestScrubber(t *testing.T) {
	if got := NewScrubber("Bearer a/b+cde", "on").Scrub("on: Bearer a/b+cde, a/b+cde"); got != "on: ***, ***" {
		t.Error(got)
	}
}
