//go:build unix

package selfcheck

import (
	"os/exec"
	"syscall"
)

// detach gives the child its own process group. Jupyter and terminals interrupt a whole group, and a child ended
// that way would be taken for a broken device.
func detach(child *exec.Cmd) { child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
