package format

import (
	"cmp"

	"gostream/internal/format/folders"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
)

// A keyEncoder writes each record to the folder that its key names.
type keyEncoder struct {
	keyType writable.Type
	text    *encoder // writes to folder
	folder  labelled
}

// labelled is the folder of one label in a bundle.
type labelled struct {
	bundle *folders.Writer
	label  []byte
}

func (l *labelled) Write(text []byte) (int, error) { return len(text), l.bundle.Add(l.label, text) }

func newKeyEncoder(bundle *folders.Writer, keyType writable.Type, l layout) *keyEncoder {
	e := &keyEncoder{keyType: keyType, folder: labelled{bundle: bundle}}
	e.text = newEncoder(&e.folder, l)
	e.text.start()
	return e
}

func (e *keyEncoder) Write(b *record.Batch) (err error) {
	for i := 0; i < len(b.Spans) && e.text.err == nil; i++ {
		if e.keyType == writable.Text {
			e.folder.label = b.Key(i)
		} else if e.folder.label, err = e.keyType.AppendText(e.folder.label[:0], b.Key(i)); err != nil {
			return err
		}
		e.text.writeRecord(b, i)
		e.text.flush()
	}
	return e.text.err
}

func (e *keyEncoder) Close() error { return cmp.Or(e.text.Close(), e.folder.bundle.Close()) }
