// Package buildinfo says which build of mcpassay is running.
package buildinfo

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

const module = "github.com/mcpassay/mcpassay"

// version is set by the release build.
var version string

// Version is the release, the module version that `go install` saw, or "dev".
var Version = sync.OnceValue(func() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "dev"
})

// UserAgent names mcpassay to services and endpoints.
func UserAgent() string { return "mcpassay/" + Version() }

// ID differs between any two builds, so that one never trusts what another derived.
var ID = sync.OnceValue(func() string {
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			return fmt.Sprint(Version(), " ", info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return time.Now().String()
})
