package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// available returns the least of the machine's memory, the container's, and what ulimit leaves.
func available() int64 {
	total := int64(assumedBytes)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		total = int64(info.Totalram) * int64(info.Unit)
	}
	root := os.DirFS("/")
	return min(total, cgroupLimit(root), addressSpaceLeft(root))
}

// cgroupLimit returns the least memory limit of the process's control groups and their ancestors.
func cgroupLimit(root fs.FS) int64 {
	limit := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 || !path.IsAbs(fields[2]) {
			continue
		}
		var mount, file string
		switch {
		case fields[1] == "":
			mount, file = "sys/fs/cgroup", "memory.max"
		case strings.Contains(fields[1], "memory"):
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		default:
			continue
		}
		for group := fields[2]; ; group = path.Dir(group) {
			if bytes, ok := firstNumber(root, path.Join(mount, group, file)); ok {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}

// addressSpaceLeft discounts what is mapped already, since Go's runtime reserves far more than it uses.
func addressSpaceLeft(root fs.FS) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return math.MaxInt64
	}
	pages, _ := firstNumber(root, "proc/self/statm")
	const least = 32 << 20
	return max(int64(limit.Cur)-pages*int64(os.Getpagesize()), least)
}

func firstNumber(root fs.FS, name string) (int64, bool) {
	text, _ := fs.ReadFile(root, name)
	first, _, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	number, err := strconv.ParseInt(first, 10, 64)
	return number, err == nil
}
