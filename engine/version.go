package engine

import "runtime/debug"

// version is stamped into release builds with -ldflags -X.
var version string

// Version returns the product's version.
func Version() string {
	if version != "" {
		return version
	}
	if build, known := debug.ReadBuildInfo(); known && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
