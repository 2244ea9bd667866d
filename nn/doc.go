// Package nn has rank-two tensors, their gradients, optimizers and dense networks, on any device.
//
// Every operation is a method of a [Context], which holds the execution profile. Constructors give Float64 tensors on
// the CPU, and [Context.Place] converts and moves one to the profile. Nothing else moves or converts a tensor unasked,
// and a result that is not finite is an error.
//
// Tensors are immutable and safe for concurrent use. Each operation returns a tensor that its caller owns. It may be
// left to the garbage collector; a loop runs faster and in less memory if it calls [Tensor.Release], which lets the
// next step reuse the storage.
package nn
