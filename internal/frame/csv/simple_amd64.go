package csv

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

//go:noescape
func markStopsAVX2(stops []uint64, text []byte, separator byte)

//go:noescape
func parseSimplesAVX2(to []simple, text []byte, cells []span, stride int, decimal byte)
