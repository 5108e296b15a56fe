package report

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html"
	"html/template"
	"slices"
	"strings"
	"testing"

	"github.com/mcpassay/mcpassay/checks"
)

func TestHTMLPolicyAdmitsTheStyleSheet(t *testing.T) {
	page := docRender(t, "html", docVerified())
	head, rest, _ := strings.Cut(page, "<style>")
	style, _, _ := strings.Cut(rest, "</style>")
	digest := sha256.Sum256([]byte(style))
	if want := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "';"; !strings.Contains(html.UnescapeString(head), want) {
		t.Errorf("want %s in\n%s", want, head)
	}
}

func TestHTMLMarks(t *testing.T) {
	for _, test := range []struct{ got, want template.HTML }{
		{htmlText("a\u200b\u200cb <i>"), `a<span class="hidden-char">&lt;U+200B&gt;&lt;U+200C&gt;</span>b &lt;i&gt;`},
		{htmlExcerpt(checks.Finding{Excerpt: "a <b> c\nd", Match: "<b>"}), "a <mark>&lt;b&gt;</mark> c\nd"},
		{htmlExcerpt(checks.Finding{Excerpt: "a <b>", Match: "elsewhere"}), "a &lt;b&gt;"},
		{htmlAdvice("add `a: <b>` or --repo"), `add <code class="term">a: &lt;b&gt;</code> or <code class="term">--repo</code>`},
		{htmlDiff("a [-<b>-]{+c+} {+d"), "a <del>&lt;b&gt;</del><ins>c</ins> {+d"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestHTMLParametersOutlastOddShapes(t *testing.T) {
	got := htmlParameters(json.RawMessage(`{"required": true, "properties": {
		"a": true, "b": {"type": 3, "description": "seen", "Description": "decoy"}}}`))
	if want := []htmlParameter{{Name: "a"}, {Name: "b", Description: "seen"}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHTMLChartBreaksItsLineWhereThereIsNoScore(t *testing.T) {
	chart := newHTMLChart(docPoisoned().Past)
	if len(chart.Points) != 10 || len(chart.Lines) != 7 {
		t.Errorf("%d points and %d lines", len(chart.Points), len(chart.Lines))
	}
}
