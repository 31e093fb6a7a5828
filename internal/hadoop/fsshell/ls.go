package fsshell

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"gostream/internal/ui/progress"
)

// A listing prints the lines of -ls, whose columns grow to the widest entry so far.
type listing struct {
	*shell
	replicationWidth, ownerWidth, groupWidth, sizeWidth int
}

func (s *shell) ls(args []string) {
	s.hideManifests = true
	l := &listing{shell: s, replicationWidth: 3, sizeWidth: 10}
	s.forEach(args, func(it item) error {
		switch {
		case !it.IsDir() || s.options.has("d"):
			l.arrange([]item{it})
			return l.print(it)
		case s.options.has("R"):
			s.walkBelow(it, walker{visit: l.print, arrange: l.arrange})
			return nil
		}
		entries, err := s.list(it)
		if len(entries) > 0 && !s.options.has("C") {
			s.printf("Found %d items", len(entries))
		}
		l.arrange(entries)
		for _, entry := range entries {
			err = cmp.Or(err, l.print(entry))
		}
		return err
	})
}

// arrange sorts entries and makes room for them.
func (l *listing) arrange(entries []item) {
	slices.SortStableFunc(entries, func(a, b item) int {
		if l.options.has("r") {
			a, b = b, a
		}
		switch {
		case l.options.has("t"):
			return l.timeOf(b).Compare(l.timeOf(a))
		case l.options.has("S"):
			return cmp.Compare(b.Size, a.Size)
		}
		return cmp.Compare(a.name, b.name)
	})
	for _, it := range entries {
		l.replicationWidth = max(l.replicationWidth, len(strconv.Itoa(it.Replication)))
		l.ownerWidth = max(l.ownerWidth, utf8.RuneCountInString(it.Owner))
		l.groupWidth = max(l.groupWidth, utf8.RuneCountInString(it.Group))
		l.sizeWidth = max(l.sizeWidth, len(strconv.FormatInt(it.Size, 10)))
	}
}

func (l *listing) timeOf(it item) time.Time {
	if l.options.has("u") {
		return it.AccessTime
	}
	return it.ModTime
}

func (l *listing) print(it item) error {
	if l.options.has("q") {
		it.name = progress.Inert(it.name)
	}
	if l.options.has("C") {
		l.printf("%s", it.name)
		return nil
	}
	kind, replication := "-", strconv.Itoa(it.replicas())
	if it.IsDir() {
		kind, replication = "d", "-"
	}
	l.printf("%s%s %*s %-*s %-*s %*s %s %s", kind, permissions(it.Mode), l.replicationWidth, replication,
		l.ownerWidth, it.Owner, l.groupWidth, it.Group, l.sizeWidth, l.size(it.Size),
		l.timeOf(it).Local().Format("2006-01-02 15:04"), it.name)
	return nil
}

func (it item) replicas() int { return max(it.Replication, 1) }

// permissions returns text such as rwxr-xr-t.
func permissions(mode fs.FileMode) string {
	text := mode.Perm().String()[1:]
	switch {
	case mode&fs.ModeSticky == 0:
		return text
	case mode&1 == 0:
		return text[:8] + "T"
	}
	return text[:8] + "t"
}
