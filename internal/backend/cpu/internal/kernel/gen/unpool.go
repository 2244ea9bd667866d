package main

import "fmt"

// unpool gives each element of x the gradient of its window, if that window's place is the element's own. So a last
// row or column that no window covers gets zeros. Like the pools, it spills into the next row, and uses AVX2 alone.
//
//	DI  a row of x    SI, BX  its windows' gradients and places    CX  the column    R8  the rows left
//	Y1  the places of a vector    Y2  those of the row's first     Y3, Y4  their steps
func (f *file) unpool() {
	if f.assign("Unpool", fmt.Sprint("avx2Float", 8*f.size, "Unpool")); f.avx512 {
		return
	}
	c, _ := f.routine("Unpool", signature{"(x, y *T, places *int32, rows, cols int)", 40})
	words := func(dst, narrow, wide string) {
		c.emit("MOVQ $%s, AX; VMOVQ AX, X0; VPMOVZXBD X0, %s", pick(c.double(), wide, narrow), dst)
	}
	words("Y2", "0x0706050403020100", "0x0303020201010000")
	words("Y5", "0x0303020201010000", "0x0302030201000100") // doubles each gradient
	words("Y6", "0x0303020201010000", "0x0101010100000000") // and each place
	c.emit("MOVQ x+0(FP), DI; MOVQ y+8(FP), SI; MOVQ places+16(FP), BX; MOVQ rows+24(FP), R8; MOVQ cols+32(FP), R9")
	c.emit("MOVQ $%d, AX; VMOVQ AX, X3; VPBROADCASTD X3, Y3; VMOVQ R9, X4; VPBROADCASTD X4, Y4", c.lanes())
	c.clear("Y7")
	c.emit("MOVQ R9, R10; SHRQ $1, R10; XORQ R11, R11 // the windows in a row, and the step to the next row's")

	c.label("row")
	c.emit("XORQ CX, CX; VMOVDQA Y2, Y1")
	c.loop("vector")
	c.emit("VPERMD (BX)(CX*2), Y6, Y0; VPCMPEQD Y1, Y0, Y0; VPADDD Y3, Y1, Y1")
	c.op("VPERMPS", "Y8", "Y5", fmt.Sprintf("(SI)(CX*%d)", c.size/2))
	c.op("VADDP*", "Y8", "Y8", "Y7") // a sum from zero is never -0
	c.keep("Y8", "Y0", "Y8")
	c.store(c.indexed("DI", 0), "Y8", false)
	c.emit("ADDQ $%d, CX; CMPQ CX, R9; JLT vector", c.lanes())
	c.emit("LEAQ (DI)(R9*%d), DI; LEAQ (SI)(R11*%[1]d), SI; LEAQ (BX)(R11*4), BX; XORQ R10, R11", c.size)
	c.emit("VPADDD Y4, Y2, Y2; DECQ R8; JNE row")
	c.leave()
	f.add(c)
}
