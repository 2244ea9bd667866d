#include "go_asm.h"
#include "textflag.h"

// SPREAD fills a vector with a 32-bit pattern.
#define SPREAD(pattern, X, Y) MOVL $pattern, AX; VMOVD AX, X; VPBROADCASTD X, Y

// The 32 bytes at offset n keep the last n bytes of a vector.
DATA last<>+32(SB)/8, $-1
DATA last<>+40(SB)/8, $-1
DATA last<>+48(SB)/8, $-1
DATA last<>+56(SB)/8, $-1
GLOBL last<>(SB), RODATA|NOPTR, $64

// As signed bytes, those outside ASCII are below '#' too.
#define STOPS(offset, to) \
	VMOVDQU   offset(SI), Y0; \
	VPCMPEQB  Y0, Y2, Y1;     \
	VPCMPGTB  Y0, Y3, Y0;     \
	VPOR      Y0, Y1, Y0;     \
	VPMOVMSKB Y0, AX;         \
	MOVL      AX, to(DI)

// func markStopsAVX2(stops []uint64, text []byte, separator byte)
TEXT ·markStopsAVX2(SB), NOSPLIT, $0-49
	MOVQ         stops_base+0(FP), DI
	MOVQ         stops_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	MOVBLZX      separator+48(FP), AX
	VMOVD        AX, X2
	VPBROADCASTB X2, Y2
	SPREAD(0x23232323, X3, Y3)
	JMP          test

loop:
	STOPS(0, 0)
	STOPS(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI

test:
	DECQ CX
	JGE  loop
	VZEROUPPER
	RET

// A cell is loaded so that it ends a vector. What stands before its mark is taken from a second load, one byte earlier,
// which closes the gap. The digits are then added in pairs, fours and eights.
//
// func parseSimplesAVX2(to []simple, text []byte, cells []span, stride int, decimal byte)
TEXT ·parseSimplesAVX2(SB), NOSPLIT, $0-81
	MOVQ         to_base+0(FP), DI
	MOVQ         to_len+8(FP), R8
	MOVQ         text_base+24(FP), SI
	MOVQ         cells_base+48(FP), R9
	MOVQ         stride+72(FP), R10
	LEAQ         last<>(SB), R11
	MOVBLZX      decimal+80(FP), AX
	VMOVD        AX, X8
	VPBROADCASTB X8, Y8
	SPREAD(0x30303030, X9, Y9)   // '0'
	SPREAD(0x09090909, X10, Y10)
	SPREAD(0x010a010a, X11, Y11) // 10, 1
	SPREAD(0x00010064, X12, Y12) // 100, 1
	SPREAD(0x00012710, X13, Y13) // 10000, 1
	VMOVQ        X9, R13
	JMP          test

loop:
	MOVL  span_start(R9), AX
	MOVL  span_end(R9), BX
	MOVL  BX, CX
	SUBL  AX, CX
	JEQ   decline
	CMPL  BX, $33
	JB    decline
	XORL  DX, DX
	CMPB  (SI)(AX*1), $'-'
	SETEQ DX
	MOVB  DX, simple_minus(DI)
	SUBL  DX, CX               // the length, without the sign
	LEAL  -1(CX), DX
	CMPL  DX, $8
	JAE   long

	// Most short cells are whole numbers, which fit one word.
	LEAL       0(CX*8), DX
	NEGL       DX
	MOVQ       -8(SI)(BX*1), AX
	XORQ       R13, AX
	SHRXQ      DX, AX, AX
	SHLXQ      DX, AX, AX
	VMOVQ      AX, X0
	VPSUBUSB   X10, X0, X1
	VPTEST     X1, X1
	JNE        long
	VPMADDUBSW X11, X0, X0
	VPMADDWD   X12, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   X13, X0, X0
	VMOVD      X0, AX
	MOVQ       AX, simple_mantissa(DI)
	MOVW       CX, simple_digits(DI) // and no places
	JMP        next

long:
	CMPL      CX, $24
	JA        decline
	VMOVDQU   -32(SI)(BX*1), Y0
	VPCMPEQB  Y0, Y8, Y1
	VPMOVMSKB Y1, AX
	MOVL      $32, DX
	SUBL      CX, DX
	SHRXQ     DX, AX, AX
	BTSL      CX, AX
	TZCNTL    AX, AX           // the digits before the mark
	LEAL      -1(AX), DX
	CMPL      DX, $15
	JAE       decline
	MOVB      AX, simple_digits(DI)

	MOVL    CX, DX
	SUBL    AX, DX             // the mark and the places
	CMPL    DX, $1
	JEQ     decline
	SBBL    R12, R12           // -1 if there is no mark, else 0
	SUBL    R12, DX
	DECL    DX                 // the places
	MOVB    DX, simple_places(DI)
	SUBL    R12, CX
	DECL    CX                 // all the digits
	ANDL    $32, R12
	ORL     R12, DX            // the bytes that stay where they are

	VMOVDQU   (R11)(DX*1), Y1
	VMOVDQU   -33(SI)(BX*1), Y2
	VPBLENDVB Y1, Y0, Y2, Y0
	VPSUBB    Y9, Y0, Y0
	VPAND     (R11)(CX*1), Y0, Y0
	VPSUBUSB  Y10, Y0, Y1
	VPTEST    Y1, Y1
	JNE       decline

	VPMADDUBSW   Y11, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VPMADDWD     X13, X0, X0
	VPEXTRD      $1, X0, AX
	VPEXTRD      $2, X0, BX
	VPEXTRD      $3, X0, CX
	CMPL         AX, $1000     // more than 19 digits
	JAE          decline
	IMUL3Q       $100000000, AX, AX
	ADDQ         BX, AX
	IMUL3Q       $100000000, AX, AX
	ADDQ         CX, AX
	MOVQ         AX, simple_mantissa(DI)

next:
	ADDQ $simple__size, DI
	LEAQ (R9)(R10*8), R9

test:
	DECQ R8
	JGE  loop
	VZEROUPPER
	RET

decline:
	MOVQ $0, simple_mantissa(DI)
	MOVQ $0, simple_digits(DI)
	JMP  next
