package limits

// Bounds on the user's own files, and on what is stored for the user.
const (
	// UserFileBytes is the size of a client config or a waiver file. Claude
	// Code keeps pasted text in its config, which can reach tens of megabytes.
	UserFileBytes = 128 << 20
	// UserFileDepth is how deep the JSON or TOML of such a file may nest.
	UserFileDepth = 1000
	// LauncherWrappers is how many shells and wrappers may surround a launcher.
	LauncherWrappers = 16
)
