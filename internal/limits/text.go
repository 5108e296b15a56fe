package limits

// TextLayers is how many encodings within one another are undone in a text.
// What lies deeper is reported as a warning.
const TextLayers = 4

// TextFindings is how many hidden-instruction findings are listed for one
// server, the serious ones first. The rest are counted.
const TextFindings = 50

// TextFindingsPerSource is how many of those one tool, README or file can have.
const TextFindingsPerSource = 5

// TextQuotation is how many bytes quotation marks can enclose and still mark an example.
const TextQuotation = 600

// TextExcerpt is how many bytes of a matched or decoded text a finding shows.
const TextExcerpt = 240

// TextDecoded is how many times its own size a text can yield in decoded
// messages that are read. Those past it are reported as warnings.
const TextDecoded = 8

// TextWindow is how many bytes of a text are read at a time, which bounds the
// memory. A longer text is read whole, in windows that overlap.
const TextWindow = 256 << 10
