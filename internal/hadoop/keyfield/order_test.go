package keyfield

import (
	"slices"
	"testing"
)

func TestOrderOptions(t *testing.T) {
	for _, c := range []struct {
		group       int
		order, want string
	}{
		{0, "2nr,3", "-k2,2nr -k3,3"},
		{1, "2rn, 4g", "-k1,1 -k2,2nr -k4,4g"},
		{2, "3,1n", "-k1,1n -k1,2 -k3,3"},
	} {
		order, err := ParseOrder(c.order)
		if got := order.Options(c.group); got != c.want || err != nil {
			t.Errorf("-group %d -order %s = %q, %v; want %q", c.group, c.order, got, err, c.want)
		}
	}
	for _, text := range []string{"", "0", "n", "2,", "2x", "-k2", "2.1", "2,2nr", "100001"} {
		if _, err := ParseOrder(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzOrder(f *testing.F) {
	f.Add("2nr,3")
	f.Add(" 1g,,")
	f.Fuzz(func(t *testing.T, text string) {
		order, err := ParseOrder(text)
		if err != nil {
			return
		}
		if specs, err := Parse(order.Options(0), nil); err != nil || !slices.Equal(specs.List, order) {
			t.Errorf("%q stands for %q, which is read as %v, %v", text, order.Options(0), specs.List, err)
		}
	})
}
