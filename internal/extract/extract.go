// Package extract reads a server's tools, prompts and resources from its code,
// without running it.
package extract

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/internal/declare"
	"github.com/mcpassay/mcpassay/internal/extract/javascript"
)

// Input is the files of one server.
type Input struct {
	// Files maps slash paths, relative to the server's folder, to their content.
	Files map[string][]byte
	// Published is true for the files of a built package, all of which ship. In
	// a checkout, tests and examples aren't the product.
	Published bool
	// Dependency fetches the npm package that a name and range resolve to. It
	// is nil when dependencies aren't to be followed.
	Dependency func(ctx context.Context, name, versionRange string) (files map[string][]byte, err error)
}

// Wanted reports whether Read may have a use for the file at that path.
func Wanted(name string) bool {
	return slices.Contains([]string{
		".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py", ".go",
		".json", ".yaml", ".yml", ".toml", ".md", ".txt", ".mod",
	}, path.Ext(name))
}

// Read finds the declarations in the files. An error means that reading was cut
// short: by a limit (a *limits.Error), by ctx, or by Dependency's error, which
// it wraps. The result then still holds all that was read.
func Read(ctx context.Context, in Input) (declare.Reading, error) {
	all, err := javascript.Read(ctx, in.Files, in.Published, in.Dependency)
	if !slices.ContainsFunc(all.Declarations, func(d checks.Declaration) bool { return d.Kind == checks.KindTool }) {
		all.Gaps = append(all.Gaps, "no tools were found in the code")
	}
	return all, cmp.Or(err, ctx.Err())
}
