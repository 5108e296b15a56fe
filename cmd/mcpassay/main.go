// Command mcpassay vets an MCP server without running it.
package main

import (
	"os"

	"github.com/mcpassay/mcpassay/cmd"
)

func main() { os.Exit(cmd.Main()) }
