// Package nn binds aner.nn.
package nn

import (
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name: "nn",
		Pure: true,
		Help: "Tensors, gradients, optimizers, dense networks, and the devices that run them.",
		Types: []*builtin.Type{
			host.TensorType, gradientsType, trainerType, ExecutionType, devicesType, memoryType, NetworkType,
		},
		Aliases: map[string][]string{"x": {"t", "tensor"}},
		Records: slices.Concat(
			profileRecords(), executionRecords(), deviceRecords(), memoryRecords(),
			constructorRecords(), randomTensorRecords(), tensorPropertyRecords(), tensorReadRecords(),
			placementRecords(), reshapeRecords(), joinRecords(), sliceRecords(),
			operatorRecords(), functionRecords(), rowRecords(), reductionRecords(), maskRecords(), boundRecords(),
			indexRecords(), orderRecords(), layerRecords(), normRecords(), imageRecords(), lossRecords(),
			gradientRecords(), updateRecords(), networkRecords(), imageLayerRecords(), tensorFileRecords(),
			treeRecords(), trainerRecords(), compileRecords(),
		),
	}
}

func receiver(c *builtin.Call) *tensor.Tensor { return builtin.Receiver[*tensor.Tensor](c) }

// apply runs an operation on the first so many arguments, each a Tensor or a number.
func apply(c *builtin.Call, op tensor.Operation, arguments int) (builtin.Value, error) {
	operands := make([]*tensor.Tensor, 0, 4)
	for _, v := range c.Args[:arguments] {
		operands = append(operands, operandOf(v))
	}
	return host.TensorType.Return(host.NN(c).Apply(op, operands...))
}

func operandOf(v builtin.Value) *tensor.Tensor {
	if number, ok := v.Number(); ok {
		return tensor.Number(number)
	}
	return v.Object().(*tensor.Tensor)
}

// pairOf turns the two results of an operation into a tuple.
func pairOf(c *builtin.Call) func(first, second *tensor.Tensor, err error) (builtin.Value, error) {
	return func(first, second *tensor.Tensor, err error) (builtin.Value, error) {
		if err != nil {
			return builtin.Value{}, err
		}
		defer tensor.ReleaseAll(first, second)
		return c.NewBundle(c.Signature.Returns, host.TensorType.Wrap(first), host.TensorType.Wrap(second))
	}
}

// applied implements a builtin whose parameters are an operation's operands.
func applied(op tensor.Operation) builtin.Func {
	return func(c *builtin.Call) (builtin.Value, error) { return apply(c, op, len(c.Args)) }
}

// ofTensor implements a function or a method whose one argument is a Tensor.
func ofTensor(operation func(*tensor.Context, *tensor.Tensor) (*tensor.Tensor, error)) builtin.Func {
	return func(c *builtin.Call) (builtin.Value, error) {
		return host.TensorType.Return(operation(host.NN(c), receiver(c)))
	}
}

// ofTensors is like ofTensor for two, whatever their names.
func ofTensors(operation func(*tensor.Context, *tensor.Tensor, *tensor.Tensor) (*tensor.Tensor, error)) builtin.Func {
	return func(c *builtin.Call) (builtin.Value, error) {
		return host.TensorType.Return(operation(host.NN(c), receiver(c), c.Args[1].Object().(*tensor.Tensor)))
	}
}

// textOf implements a method that gives a String about its receiver.
func textOf[T any, S ~string](property func(T) S) builtin.Func {
	return func(c *builtin.Call) (builtin.Value, error) {
		return builtin.String(string(property(builtin.Receiver[T](c)))), nil
	}
}
