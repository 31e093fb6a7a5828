package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the fields of parquet.thrift that reading needs. The library's own
// structs also keep statistics, which take ten times the memory.
type (
	fileMeta struct {
		Schema     []format.SchemaElement `thrift:"2,required"`
		Rows       int64                  `thrift:"3,required"`
		RowGroups  []rowGroup             `thrift:"4,required"`
		Encryption *struct{}              `thrift:"8,optional"`
	}
	rowGroup struct {
		Columns []columnChunk `thrift:"1,required"`
		Rows    int64         `thrift:"3,required"`
	}
	columnChunk struct {
		OtherFile string    `thrift:"1,optional"`
		Meta      chunkMeta `thrift:"3,optional"`
	}
	chunkMeta struct {
		Type             format.Type             `thrift:"1,required"`
		Codec            format.CompressionCodec `thrift:"4,required"`
		Values           int64                   `thrift:"5,required"`
		DecodedBytes     int64                   `thrift:"6,required"`
		StoredBytes      int64                   `thrift:"7,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	}
	pageHeader struct {
		Type         format.PageType               `thrift:"1,required"`
		DecodedBytes int32                         `thrift:"2,required"`
		StoredBytes  int32                         `thrift:"3,required"`
		CRC          thrift.Null[int32]            `thrift:"4,optional"`
		V1           thrift.Null[dataHeaderV1]     `thrift:"5,optional"`
		Dictionary   thrift.Null[dictionaryHeader] `thrift:"7,optional"`
		V2           thrift.Null[dataHeaderV2]     `thrift:"8,optional"`
	}
	dataHeaderV1 struct {
		Values             int32           `thrift:"1,required"`
		Encoding           format.Encoding `thrift:"2,required"`
		DefinitionEncoding format.Encoding `thrift:"3,required"`
		RepetitionEncoding format.Encoding `thrift:"4,required"`
	}
	dictionaryHeader struct {
		Values int32 `thrift:"1,required"`
	}
	dataHeaderV2 struct {
		Values          int32             `thrift:"1,required"`
		Encoding        format.Encoding   `thrift:"4,required"`
		DefinitionBytes int32             `thrift:"5,required"`
		RepetitionBytes int32             `thrift:"6,required"`
		Compressed      thrift.Null[bool] `thrift:"7,optional"`
	}
)

// A thriftDecoder measures a struct before it decodes it, because the library
// bounds neither its recursion nor its memory.
type thriftDecoder struct {
	in      thrift.BytesReader
	decoder *thrift.Decoder
	// listed counts the structs in lists, which are all that decoding allocates.
	listed int64
}

// maxThriftDepth is far beyond the eight levels that parquet.thrift has.
const maxThriftDepth = 64

func newThriftDecoder() thriftDecoder {
	in := new(thrift.CompactProtocol).NewReaderFromBytes(nil)
	return thriftDecoder{in: in, decoder: thrift.NewDecoder(in)}
}

// measure returns the length of the struct at the start of data.
func (d *thriftDecoder) measure(data []byte) (int, error) {
	d.in.ResetBytes(data)
	d.listed = 0
	err := d.skip(thrift.STRUCT, 0)
	return d.in.BytesRead(), err
}

// decode reads a struct that has been measured. Its strings point into data.
func (d *thriftDecoder) decode(data []byte, into any) error {
	d.in.ResetBytes(data)
	return d.decoder.Decode(into)
}

func (d *thriftDecoder) skip(t thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("its fields are nested too deep")
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = d.in.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = d.in.ReadInt64()
	case thrift.DOUBLE:
		_, err = d.in.ReadFloat64()
	case thrift.BINARY:
		_, err = d.in.ReadBytes()
	case thrift.LIST, thrift.SET:
		var list thrift.List
		if list, err = d.in.ReadList(); list.Type == thrift.STRUCT {
			d.listed += int64(list.Size)
		}
		for i := int32(0); i < list.Size && err == nil; i++ {
			err = d.skip(list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = d.in.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // whose type is their value
				err = d.skip(field.Type, depth+1)
			}
		}
	default:
		err = errors.New("a field has an unknown type")
	}
	return err
}
