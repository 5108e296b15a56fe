package limits

// Bounds that the readers of Python and Go share.
const (
	// SourceFileBytes is the size of one Python or Go file, or of a data file that it loads.
	SourceFileBytes = 16 << 20
	// SourceStringBytes is how long a computed string may grow. The rest is unknown.
	SourceStringBytes = 1 << 20
	// SourceDeclarations is how many tools, prompts and resources one language may declare.
	SourceDeclarations = 20_000
	// SourceDeclaredBytes is the size of all those declarations, as JSON.
	SourceDeclaredBytes = 16 << 20
	// SourceDataValues is how many values one JSON or YAML file may hold.
	SourceDataValues = 500_000
	// SourceYAMLBytes is the size of a YAML file that code loads.
	SourceYAMLBytes = 2 << 20
	// SourceLooseStrings is how many distinct strings outside declarations are kept.
	SourceLooseStrings = 500_000
)

// Bounds on reading Python.
const (
	// PythonNesting is the height of a file's syntax tree. A chain such as a+b+c
	// counts one level a link.
	PythonNesting = 2_000
	// PythonTokens is the number of tokens in all files together.
	PythonTokens = 6_000_000
	// PythonSteps is the work of evaluating one server. Memory is paid for in steps too.
	PythonSteps = 10_000_000
	// PythonTaskSteps is the work for one top-level statement or entry function,
	// and PythonHelperSteps for one call that declares nothing. Past either, the
	// result is unknown.
	PythonTaskSteps   = 400_000
	PythonHelperSteps = 30_000
	// PythonCallDepth is how deep calls are followed. A deeper one's result is unknown.
	PythonCallDepth = 32
	// PythonEvalDepth is how deep evaluation nests, across calls and imports.
	PythonEvalDepth = 5_000
)

// Bounds on reading Go.
const (
	// GoNesting is the height of a file's syntax tree. A chain such as a+b+c
	// counts one level a link.
	GoNesting = 2_000
	// GoTokens is the number of tokens in all files that are parsed.
	GoTokens = 4_000_000
	// GoSteps is the work of evaluating one server. Memory is paid for in steps too.
	GoSteps = 10_000_000
	// GoTaskSteps is the work for one package variable or entry function, and
	// GoHelperSteps for one call that declares nothing. Past either, the result is unknown.
	GoTaskSteps   = 400_000
	GoHelperSteps = 10_000
	// GoCallDepth is how deep calls are followed. A deeper one's result is unknown.
	GoCallDepth = 32
	// GoEvalDepth is how deep evaluation nests, across calls and packages.
	GoEvalDepth = 5_000
)
