package diagnose

import (
	"reflect"
	"testing"
)

func FuzzParseFeed(f *testing.F) {
	f.Add("2/reducer:0", 2)
	f.Add("mapper:3", 1)
	f.Add("mapper:0+7-2+512:run", 1)
	f.Fuzz(func(t *testing.T, text string, steps int) {
		parsed, err := parseFeed(text, steps)
		if err != nil {
			return
		}
		if again, err := parseFeed(parsed.format(steps), steps); err != nil || !reflect.DeepEqual(again, parsed) {
			t.Errorf("%q reads as %+v, which reads back as %+v, %v", text, parsed, again, err)
		}
	})
}
