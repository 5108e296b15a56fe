package limits

import "fmt"

// Error says that something was past a limit, and names the limit.
type Error struct {
	// What is the subject of the sentence, such as "dist/index.js".
	What string
	// Limit is the bound with its unit, such as "32 MiB a file".
	Limit string
}

func (e *Error) Error() string { return e.What + " is past the limit of " + e.Limit }

// Size writes a number of bytes as people read it.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.4g GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.4g MiB", float64(bytes)/(1<<20))
	default:
		return fmt.Sprintf("%.4g KiB", float64(bytes)/(1<<10))
	}
}
