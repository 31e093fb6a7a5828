package stage

import (
	"time"

	"golang.org/x/sys/unix"
)

func birthTime(name string) (born time.Time, known bool) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, name, 0, unix.STATX_BTIME, &stat)
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)), err == nil && stat.Mask&unix.STATX_BTIME != 0
}
