//go:build !linux

package stage

import (
	"time"

	"golang.org/x/sys/unix"
)

func birthTime(name string) (born time.Time, known bool) {
	var stat unix.Stat_t
	err := unix.Stat(name, &stat)
	return time.Unix(stat.Btim.Unix()), err == nil
}
