// Package version holds the release number that all the programs share.
package version

// Number is the release. A build may set it with -ldflags "-X aner-kernel/cmd/internal/version.Number=…".
var Number = "0.1.0"
