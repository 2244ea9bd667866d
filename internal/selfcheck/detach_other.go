//go:build !unix

package selfcheck

import "os/exec"

func detach(*exec.Cmd) {}
