package record

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
)

func spooled(t testing.TB) []byte {
	var spool bytes.Buffer
	var b Batch
	b.Append([]byte("k"), []byte("v"))
	b.Repeat(3)
	s := NewSpool(&spool)
	err := errors.Join(s.Write(&b), Cutter{Separator: []byte("\t")}.CutLines([]byte("a\t1\nb\t2\n"), s.Write), s.Close())
	if err != nil {
		t.Fatal(err)
	}
	return spool.Bytes()
}

func TestSpoolGivesItsBatchesBack(t *testing.T) {
	got := ""
	err := Unspool(bytes.NewReader(spooled(t)), func(b *Batch) error {
		for i := range b.Spans {
			got += fmt.Sprintf("%s=%s*%d %v;", b.Key(i), b.Value(i), b.Count(i), b.IsLines([]byte("\t")))
		}
		return nil
	})
	if want := "k=v*3 false;a=1*1 true;b=2*1 true;"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzDamagedSpool(f *testing.F) {
	whole := spooled(f)
	for i := range whole {
		f.Add(uint(i), byte(1))
	}
	f.Fuzz(func(t *testing.T, at uint, flip byte) {
		spool := bytes.Clone(whole)
		spool[at%uint(len(spool))] ^= flip
		if err := Unspool(bytes.NewReader(spool), func(*Batch) error { return nil }); (err == nil) != (flip == 0) {
			t.Errorf("got %v", err)
		}
	})
}
