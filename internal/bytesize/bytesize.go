// Package bytesize reads sizes as options and properties give them.
package bytesize

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Parse reads a number of bytes such as 4096, 128m, 1.5G or 2GiB.
// As in Hadoop, every unit is a power of 1024.
func Parse(text string) (int64, error) {
	size := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "b")
	if strings.TrimRight(size, "kmgtpe") != size {
		size += "i"
	}
	n, err := humanize.ParseBytes(size)
	// The library drops commas, which would make 1,5G ten times what was meant.
	if err != nil || n > math.MaxInt64 || strings.Contains(size, ",") {
		return 0, fmt.Errorf("%q is not a size such as 4096, 512M or 2G", text)
	}
	return int64(n), nil
}
