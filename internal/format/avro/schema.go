package avro

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/twmb/avro"

	"gostream/internal/format/table"
)

// A kind is how a type's values are stored.
type kind uint8

const (
	nullKind kind = iota
	booleanKind
	longKind // int too
	bytesKind
	fixedKind // float and double too
	enumKind
	unionKind
	recordKind
	arrayKind
	mapKind
)

// A node says how to read a type's values, and how to write them.
type node struct {
	kind     kind
	size     int      // of a fixed, or the most that bytes may have if that is not 0
	children []*node  // a record's fields, a union's branches, an array's item, or a map's key and value
	texts    []string // an enum's symbols, or what precedes each field of a record, as in `,"name":`
	long     func(dst []byte, value int64) []byte
	bytes    func(dst, value []byte) []byte
}

// compile returns the node of a file's records.
func compile(schema []byte, style Style) (*node, error) {
	schema, err := withoutHints(schema)
	if err != nil {
		return nil, err
	}
	parsed, err := avro.Parse(string(schema), avro.WithLaxNames(nil))
	if err != nil {
		return nil, err
	}
	c := compiler{style, map[string]*node{}}
	if style == AsText {
		return c.compileDatum(parsed.Root())
	}
	return c.compile(parsed.Root(), "", 0)
}

// logicalTypeKey is where withoutHints moves a logical type, so that the library does not judge it.
const logicalTypeKey = "uncheckedLogicalType"

// withoutHints drops the attributes that have no bearing on the stored bytes. Many files
// have a default or a precision that does not fit its type, which Java reads and the library refuses.
func withoutHints(schema []byte) ([]byte, error) {
	var tree any
	in := json.NewDecoder(bytes.NewReader(schema))
	in.UseNumber()
	if err := in.Decode(&tree); err != nil {
		return nil, damageError("it is missing or is no JSON: " + err.Error())
	}
	var drop func(any)
	drop = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				drop(item)
			}
		case map[string]any:
			value[logicalTypeKey] = value["logicalType"]
			for _, hint := range [...]string{"logicalType", "default", "aliases", "order", "doc"} {
				delete(value, hint)
			}
			for _, item := range value {
				drop(item)
			}
		}
	}
	drop(tree)
	return json.Marshal(tree)
}

// A compiler turns a parsed schema into nodes. A named type has one node, so a recursive one makes a cycle.
type compiler struct {
	style Style
	named map[string]*node // by full name
}

// compileDatum is compile for AsText, which passes on a whole record of bytes as it is.
func (c *compiler) compileDatum(s *avro.SchemaNode) (*node, error) {
	root, err := c.compile(s, "", 0)
	if err != nil {
		return nil, err
	}
	asStored := func(dst, value []byte) []byte { return append(dst, value...) }
	if s.Type == "bytes" {
		root.bytes = asStored
	}
	for i, branch := range s.Branches {
		if branch.Type == "bytes" {
			root.children[i].bytes = asStored
		}
	}
	return root, nil
}

func (c *compiler) compile(s *avro.SchemaNode, namespace string, depth int) (n *node, err error) {
	if depth > table.MaxDepth {
		return nil, table.ErrTooDeep
	}
	n = new(node)
	var children []*avro.SchemaNode
	switch s.Type {
	case "null":
	case "boolean":
		n.kind = booleanKind
	case "int", "long":
		n.kind, n.long = longKind, c.style.longRenderer(s)
	case "float", "double":
		n.kind = fixedKind
		n.size, n.bytes = c.style.floatRenderer(s)
	case "string", "bytes":
		n.kind = bytesKind
		err = c.style.setBytesRenderer(n, s)
	case "fixed":
		c.define(s, n)
		err = c.style.setBytesRenderer(n, s)
		n.kind, n.size = fixedKind, s.Size
	case "enum":
		c.define(s, n)
		n.kind = enumKind
		for _, symbol := range s.Symbols {
			n.texts = append(n.texts, c.style.quote(symbol))
		}
	case "record", "error":
		n.kind, namespace = recordKind, c.define(s, n)
		before := ""
		for i, f := range s.Fields {
			children, n.texts = append(children, &s.Fields[i].Type), append(n.texts, before+c.style.quote(f.Name)+c.style.colon())
			before = c.style.comma()
		}
	case "array":
		n.kind, children = arrayKind, append(children, s.Items)
	case "map":
		n.kind, children = mapKind, append(children, &avro.SchemaNode{Type: "string"}, s.Values)
	default:
		if s.Branches == nil {
			return c.lookUp(s.Type, namespace)
		}
		n.kind = unionKind
		for i := range s.Branches {
			children = append(children, &s.Branches[i])
		}
	}
	n.children = make([]*node, len(children))
	for i := 0; i < len(children) && err == nil; i++ {
		n.children[i], err = c.compile(children[i], namespace, depth+1)
	}
	return n, err
}

// define names a node, and returns its namespace.
func (c *compiler) define(s *avro.SchemaNode, n *node) string {
	namespace, name := s.Namespace, s.Name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	}
	c.named[strings.TrimPrefix(namespace+"."+name, ".")] = n
	return namespace
}

func (c *compiler) lookUp(name, namespace string) (*node, error) {
	if n := c.named[namespace+"."+name]; n != nil && !strings.Contains(name, ".") {
		return n, nil
	}
	if n := c.named[strings.TrimPrefix(name, ".")]; n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("the type %q is used before it is defined", name)
}
