package memory

import "golang.org/x/sys/unix"

func available() int64 {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumedBytes
	}
	return int64(bytes)
}
