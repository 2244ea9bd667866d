// Package cpu is the back end that computes on the processor.
package cpu
