package socket

import (
	"io/fs"
	"net"
	"os"
)

// ListenIPC listens on a Unix socket, replacing the file that a dead process left at that path.
func ListenIPC(path string) (net.Listener, error) {
	listener, err := net.Listen("unix", path)
	if err == nil || !isStale(path) {
		return listener, err
	}
	if err := os.Remove(path); err != nil {
		return nil, err
	}
	return net.Listen("unix", path)
}

func isStale(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	if info.Mode()&fs.ModeSocket == 0 {
		// An empty file can only be a placeholder; any other is somebody's data.
		return info.Mode().IsRegular() && info.Size() == 0
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	}
	return err != nil
}
