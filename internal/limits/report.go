package limits

// These bounds shorten a report, and change no verdict. JSON is never shortened.
const (
	// MarkdownItems is how many findings of one severity, or changes, a Markdown
	// report lists for one server. It counts the rest.
	MarkdownItems = 25
	// QuotedRunes is how much of one message or excerpt Markdown and SARIF quote.
	QuotedRunes = 1000
	// PageRunes is how much of one description or excerpt the HTML page shows.
	PageRunes = 20_000
)
