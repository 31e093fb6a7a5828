package fsshell

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"golang.org/x/sys/unix"
)

// size writes n, scaled if -h was given.
func (s *shell) size(n int64) string {
	if s.options.has("h") {
		return scaled(n)
	}
	return strconv.FormatInt(n, 10)
}

func scaled(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	for unit, prefixes := int64(1024), "KMGTPE"; ; unit, prefixes = unit<<10, prefixes[1:] {
		switch tenths := int64(math.Round(float64(n) / float64(unit) * 10)); {
		case tenths >= 10240:
		case n%unit == 0:
			return fmt.Sprintf("%d %c", n/unit, prefixes[0])
		default:
			return fmt.Sprintf("%d.%d %c", tenths/10, tenths%10, prefixes[0])
		}
	}
}

type totals struct{ dirs, files, bytes, withReplicas int64 }

// measure returns false, and no short total, if part of the tree is unreadable.
func (s *shell) measure(root item, above ...item) (t totals, ok bool) {
	ok = s.walk(root, walker{visit: func(it item) error {
		if it.IsDir() {
			t.dirs++
		} else {
			t.files++
			t.bytes += it.Size
			t.withReplicas += it.Size * int64(it.replicas())
		}
		return nil
	}}, above...)
	return t, ok
}

func (s *shell) du(args []string) {
	s.hideManifests = true
	var rows [][3]string
	if s.options.has("v") {
		rows = append(rows, [3]string{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"})
	}
	add := func(it item, above ...item) {
		if t, ok := s.measure(it, above...); ok {
			rows = append(rows, [3]string{s.size(t.bytes), s.size(t.withReplicas), it.name})
		}
	}
	s.forEach(args, func(it item) error {
		if !it.IsDir() || s.options.has("s") {
			add(it)
			return nil
		}
		entries, err := s.list(it)
		for _, entry := range entries {
			add(entry, it)
		}
		return err
	})
	var first, second int
	for _, row := range rows {
		first, second = max(first, len(row[0])), max(second, len(row[1]))
	}
	for _, row := range rows {
		s.printf("%-*s  %-*s  %s", first, row[0], second, row[1], row[2])
	}
}

func (s *shell) count(args []string) {
	s.hideManifests = true
	row := func(quotas []any, cells ...any) {
		if s.options.has("q") {
			fmt.Fprintf(s.out, "%12s %15s %15s %15s ", quotas...)
		}
		s.printf("%12s %12s %18s %s", cells...)
	}
	if s.options.has("v") {
		row([]any{"QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"}, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	s.forEach(args, func(it item) error {
		if t, ok := s.measure(it); ok {
			row([]any{"none", "inf", "none", "inf"}, s.size(t.dirs), s.size(t.files), s.size(t.bytes), it.name)
		}
		return nil
	})
}

func (s *shell) df(args []string) {
	const layout = "%-10s  %14s  %14s  %14s  %4s"
	s.printf(layout, "Filesystem", "Size", "Used", "Available", "Use%")
	s.forEach(args, func(it item) error {
		name, local := s.stores.LocalName(it.Path)
		if !local {
			return errors.New("Free space is known only for local and embedded paths")
		}
		var disk unix.Statfs_t
		if err := unix.Statfs(name, &disk); err != nil {
			return err
		}
		inBytes := func(blocks uint64) string { return s.size(int64(blocks * uint64(disk.Bsize))) }
		used := disk.Blocks - disk.Bfree
		s.printf(layout, it.Path.Scheme+":///", inBytes(disk.Blocks), inBytes(used), inBytes(disk.Bavail),
			fmt.Sprintf("%d%%", 100*used/max(disk.Blocks, 1)))
		return nil
	})
}
