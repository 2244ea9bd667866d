package main

import "fmt"

// The correlation kernel keeps a vector of sums for each of three rows with each of three lines.
//
//	R8, R9, R10    the rows     SI  x       BX  the table of lines    DX  the lines left
//	R11, R12, R13  the lines    DI  sums    CX  runs along them all, up to the whole vectors' end in R14
func (f *file) correlate() {
	const side = 3
	c := f.kernel("Correlate", "Correlate", signature{"(sums, row0, row1, row2, x *T, lines []int, n int)", 72})
	c.emit("MOVQ row0+8(FP), R8; MOVQ row1+16(FP), R9; MOVQ row2+24(FP), R10")
	c.emit("MOVQ sums+0(FP), DI; MOVQ x+32(FP), SI; MOVQ lines_base+40(FP), BX; MOVQ lines_len+48(FP), DX")
	c.emit("MOVQ n+64(FP), AX; LEAQ -1(AX), R14; ANDQ $%d, R14; SUBQ R14, AX", -c.lanes())
	c.prepareTail()
	sum := func(line, row int) string { return c.vector(line*side + row) }
	step := func(masked bool) {
		at := func(register int) string { return fmt.Sprintf("(R%d)(CX*%d)", register, c.size) }
		c.inParallel(side, func(c *code, row int) { c.load(c.vector(9+row), at(8+row), masked) })
		for line := range side {
			c.load(c.vector(12), at(11+line), masked)
			c.inParallel(side, func(c *code, row int) { c.op("VFMADD231P*", sum(line, row), c.vector(12), c.vector(9+row)) })
		}
	}

	c.label("tile")
	for line := range side {
		c.emit("MOVQ %d(BX), AX; LEAQ (SI)(AX*%d), R%d", 8*line, c.size, 11+line)
		c.inParallel(side, func(c *code, row int) { c.clear(sum(line, row)) })
	}
	c.emit("XORQ CX, CX; TESTQ R14, R14; JEQ tail")
	c.loop("vector")
	step(false)
	c.emit("ADDQ $%d, CX; CMPQ CX, R14; JLT vector", c.lanes())
	c.label("tail")
	step(true)
	for line := range side {
		c.inParallel(side, func(c *code, row int) {
			place := fmt.Sprintf("%d(DI)", (line*side+row)*c.vectorBytes)
			c.op("VADDP*", sum(line, row), sum(line, row), place)
			c.store(place, sum(line, row), false)
		})
	}
	c.emit("ADDQ $%d, DI; ADDQ $%d, BX; SUBQ $%d, DX; JGT tile", side*side*c.vectorBytes, 8*side, side)
	c.leave()
	f.add(c)
}
