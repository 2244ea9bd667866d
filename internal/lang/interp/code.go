// Package interp compiles a typed program for a register machine, and runs it.
//
// Types are static, so registers need no tags. A frame has words, for Int64, Float64, Bool and Unit, and refs for all
// other values. Frames lie on two stacks, and a caller builds the arguments in place at the top of its own.
//
// A ref that is not empty owns one reference to its value, and every write to a ref releases what it held. The
// compiler drops temporaries after the operation that used them, and variables where their scope ends; a return or
// an error drops the whole frame. So a counted value is released exactly once on every path.
package interp

import (
	"sync/atomic"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// An instruction's operands a, b and c are registers of its frame, but for c in a jump, which is the index of its
// target. k is a constant, or an index into one of the function's tables.
type instruction struct {
	op      opcode
	sense   bool // a conditional jump is taken when its test gives this; other instructions say what it means
	a, b, c int32
	k       int64
	use     *globalUse
	typ     *builtin.Type // of a

	next, target *instruction // pointers spare an index and its bounds check at every step
	start, end   int32        // its span, in half the room, so that an instruction fits a cache line
}

type opcode uint8

// Instructions on words. In an operation whose name ends in K, the right operand is k.
const (
	opConst opcode = iota // a = k
	opMove                // a = b

	opAdd // a = b + c, and so on
	opAddK
	opSubtract
	opSubtractK
	opMultiply
	opMultiplyK
	opRemainder
	opRemainderK
	opDivide // two Int64s, giving a Float64
	opNegate // a = -b
	opWiden  // a = Float64(b)

	opFloatAdd
	opFloatAddK
	opFloatSubtract
	opFloatSubtractK
	opFloatMultiply
	opFloatMultiplyK
	opFloatDivide
	opFloatDivideK
	opFloatRemainder
	opFloatNegate

	opJump   // go to target
	opIfLess // go to target if (a < b) == sense, and so on
	opIfLessK
	opIfGreaterK
	opIfEqual
	opIfEqualK
	opIfFloatLess
	opIfFloatLessOrEqual
	opIfFloatEqual
	opCount    // a += 1; go to target if a < b
	opStride   // a += word k; b -= 1; go to target unless b is 0
	opNextWord // opNext for a scalar
	opNextText // opNext for a String, which has no count
	opStep     // count one pass of a loop
	opStrides  // a = the length of range(b, a, c)

	// These read the refs of a container or a Bundle, but change no count.

	opIndexWord   // opIndex for a scalar of a List
	opSetWord     // opSetItem for a scalar of a List
	opAppendWord  // append word a to the List in ref b, or in the global
	opLength      // a = the length of that List
	opPartWord    // opPart for a scalar
	opEntryWord   // opIndex for a scalar of a Dictionary
	opUpdateEntry // opSetItem for the scalar that opEntryWord has just read

	opLoad   // a = the global
	opStore  // the global = a
	opCall   // a = the global(…), with the callee's words from b and its refs from c
	opReturn // return a

	// Instructions that use refs.

	opConstRef   // ref a = constants[k]
	opCopyRef    // ref a = ref b
	opDrop       // empty the refs from a up to b
	opLoadRef    // ref a = the global
	opStoreRef   // the global = ref a
	opBox        // ref a = word b
	opCast       // a = ref b, unwrapped; with sense, the program wrote the cast
	opConcat     // ref a = ref b + ref c
	opCompare    // a = the sign of ref b compared with ref c
	opDynamic    // a = ref b operators[k] ref c; with sense, that is the sign of ref b
	opDictionary // ref a = a new Dictionary
	opIndex      // a = the item c of ref b, or of the global, or else register k; with sense, c is a ref
	opSetItem    // that item = a
	opItems      // ref a = the List or the String that a loop over ref a goes through
	opNext       // a = the item of ref b at word k, which advances; after the last, go to target. Its sense is opCast's.
	opBundle     // ref a = the refs from b up to c; with sense, as a closure of constants[k]
	opPart       // a = part k of ref b, or of the global
	opWithPart   // ref a = ref b with ref c as its part k
	opBuiltin    // word or ref a = builtins[k](…); then empty the refs from b up to c
	opCallRef    // like opCall, for the function in ref k
	opReturnRef  // return ref a
	opLine       // tell the Debugger of lines[k]
)

// noDefault is the k of an opIndex for which a missing key is an error.
const noDefault = -1

func (op opcode) usesRefs() bool { return op >= opConstRef }

func (op opcode) setsItem() bool { return op == opUpdateEntry || op == opSetWord || op == opSetItem }

func (op opcode) jumps() bool { return op >= opJump && op <= opNextText || op == opNext }

// A function is the code of an Aner function, or of one top-level statement.
type function struct {
	name    string
	text    string // its signature
	params  []*builtin.Type
	returns *builtin.Type
	// captures are the registers that a closure's copies go in.
	captures []capture

	code        []instruction
	source      *source.Source // nil for a wrapper
	words, refs int            // the size of its frame
	origin      *origin        // nil for a statement, and for what Wrap makes

	constants []builtin.Value
	globals   []*globalUse
	builtins  []*builtinSite
	traced    bool // it is compiled for a Debugger
	lines     []*Line

	// verified is the Machine's generation at which its globals were last seen to have the types that it expects.
	verified atomic.Int64
}

type capture struct {
	register int32
	typ      *builtin.Type
}

func (f *function) String() string { return f.text }

// A globalUse is a global with the type that it had when the function was checked.
type globalUse struct {
	global   *global
	typ      *builtin.Type // erased
	variable *types.Variable
}

// A builtinSite is one call of a builtin.
type builtinSite struct {
	signature *builtin.Signature
	site      *source.Site
	returns   *builtin.Type // erased
	operands  []operand     // one for each argument
	refs      []int         // the positions of those that are in refs
	reuse     *reuse        // nil unless the record Reuses
}

// An operand says where an argument of a builtin is.
type operand struct {
	place    place
	register int32
	scalar   *builtin.Type // the type of a word
	constant builtin.Value // absent for an argument that was left out
	written  source.Span   // for errors
}

type place uint8

const (
	inOperand place = iota
	inWord
	inRef
)
