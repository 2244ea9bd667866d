// Package onnx writes a graph of Float32 operations as an ONNX model. The field numbers are those of onnx.proto.
package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	operatorSet = 20 // the first that has Gelu
	irVersion   = 9  // the one that goes with it

	float32Type, int64Type = 1, 7
)

// A Value names a tensor in a graph.
type Value string

// A Graph is operations in the order in which they run. Its first failure sticks, and [Graph.Model] returns it.
type Graph struct {
	fields message
	named  int
	err    error
}

// An Attribute is a setting of an operation.
type Attribute message

// Int makes an attribute of one whole number.
func Int(name string, value int) Attribute {
	return Attribute(message{}.text(1, name).number(3, value).number(20, 2))
}

// Ints makes an attribute of several.
func Ints(name string, values ...int) Attribute {
	return Attribute(message{}.text(1, name).number(8, values...).number(20, 7))
}

// Input declares a matrix of any number of rows.
func (g *Graph) Input(name Value, columns int) Value {
	g.fields = g.fields.part(11, matrix(name, columns))
	return name
}

// Output gives out such a matrix under a name.
func (g *Graph) Output(name Value, columns int, x Value) {
	g.fields = g.fields.part(1, node("Identity", name, []Value{x})).part(12, matrix(name, columns))
}

func matrix(name Value, columns int) message {
	shape := message{}.part(1, message{}.text(2, "n")).part(1, message{}.number(1, columns))
	return message{}.text(1, string(name)).part(2, message{}.part(1, message{}.number(1, float32Type).part(2, shape)))
}

// Do adds an operation that has no attributes.
func (g *Graph) Do(operation string, inputs ...Value) Value {
	return g.DoWith(operation, nil, inputs...)
}

// DoWith adds one that has some.
func (g *Graph) DoWith(operation string, attributes []Attribute, inputs ...Value) Value {
	output := g.fresh(operation)
	n := node(operation, output, inputs)
	for _, attribute := range attributes {
		n = n.part(5, message(attribute))
	}
	g.fields = g.fields.part(1, n)
	return output
}

func node(operation string, output Value, inputs []Value) (n message) {
	for _, input := range inputs {
		n = n.text(1, string(input))
	}
	return n.text(2, string(output)).text(3, string(output)).text(4, operation)
}

func (g *Graph) fresh(stem string) Value {
	g.named++
	return Value(fmt.Sprint(stem, "_", g.named))
}

// Floats adds a constant, rounded to Float32.
func (g *Graph) Floats(name string, shape []int, values []float64) Value {
	raw := make(message, 0, 4*len(values))
	for _, value := range values {
		if math.IsInf(float64(float32(value)), 0) && g.err == nil {
			g.err = fmt.Errorf("%s has the value %v, which overflows Float32", name, value)
		}
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(value)))
	}
	return g.constant(Value(name), float32Type, shape, raw)
}

// Number adds a constant without axes.
func (g *Graph) Number(value float64) Value {
	return g.Floats(string(g.fresh("number")), nil, []float64{value})
}

// Integers adds a constant list, such as a shape.
func (g *Graph) Integers(values ...int) Value {
	var raw message
	for _, value := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(value))
	}
	return g.constant(g.fresh("integers"), int64Type, []int{len(values)}, raw)
}

func (g *Graph) constant(name Value, elementType int, shape []int, raw message) Value {
	g.fields = g.fields.part(5, message{}.number(1, shape...).number(2, elementType).text(8, string(name)).part(9, raw))
	return name
}

// Model returns the content of a file, in parts.
func (g *Graph) Model(producer string, metadata map[string]string) ([][]byte, error) {
	head := message{}.number(1, irVersion).text(2, producer).part(8, message{}.text(1, "").number(2, operatorSet))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		head = head.part(14, message{}.text(1, key).text(2, metadata[key]))
	}
	name := message{}.text(2, "model")
	head = protowire.AppendVarint(protowire.AppendTag(head, 7, protowire.BytesType), uint64(len(name)+len(g.fields)))
	if len(head)+len(name)+len(g.fields) > math.MaxInt32 {
		return nil, errors.New("an ONNX file holds less than 2 GiB")
	}
	return [][]byte{head, name, g.fields}, g.err
}

// A message is encoded fields. Each method adds those of one field number.
type message []byte

func (m message) number(field protowire.Number, values ...int) message {
	for _, value := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
	}
	return m
}

func (m message) text(field protowire.Number, value string) message {
	return m.part(field, message(value))
}

func (m message) part(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}
