//go:build !linux

package sort

import "os"

func discardFile(*os.File, int64, int64) {}
