package syntax

import "aner-kernel/internal/lang/source"

// A File is a parsed file or cell. Where there were errors it holds what could be read, with Bad for what could not.
type File struct {
	Source *source.Source
	Stmts  []Stmt
	// Broken holds the statements that had a syntax error, in which other errors would only be its echoes.
	Broken []source.Span
	// Unfinished is set when the first syntax error is that the text ends too soon.
	Unfinished bool
	// HidesResult is set when the last statement ends in a semicolon.
	HidesResult bool
	// Names counts the Names in it.
	Names int
	// Comments holds the comments that follow an operand on its line.
	Comments []Comment
}

// A Comment runs from its // to the end of the line. After is what it would divide if // were an operator.
type Comment struct {
	source.Span
	After Expr
}

// An Expr is an expression.
type Expr interface{ Where() source.Span }

// A Stmt is a statement.
type Stmt interface{ Where() source.Span }

// The expressions.
type (
	// Bad stands for an expression that could not be parsed.
	Bad struct{ source.Span }

	// A Name has an empty Text if it was missing.
	Name struct {
		source.Span
		Text string
	}

	// A Literal has the Kind and Text of its token.
	Literal struct {
		source.Span
		Kind, Text string
	}

	// Unary is -X, +X or !X.
	Unary struct {
		source.Span
		Op string
		X  Expr
	}

	// Binary is X Op Y.
	Binary struct {
		source.Span
		Op     string
		OpSpan source.Span
		X, Y   Expr
	}

	// Select is X.Member, where the member of a tuple is a number.
	Select struct {
		source.Span
		X      Expr
		Member *Name
	}

	// Call is Callee(Args).
	Call struct {
		source.Span
		Callee Expr
		Args   []Arg
		Items  *Type // as in block.shared<Int64>(…); may be nil
	}

	// Cast is cast<Type>(X).
	Cast struct {
		source.Span
		Type *Type
		X    Expr
	}

	// Brackets is [Items].
	Brackets struct {
		source.Span
		Items []Expr
	}

	// Index is X[Indices].
	Index struct {
		source.Span
		X       Expr
		Indices *Brackets
	}

	// Tuple is (Parts), of which there are at least two.
	Tuple struct {
		source.Span
		Parts []Expr
	}

	// Dictionary is {key: value, …}.
	Dictionary struct {
		source.Span
		Keys, Values []Expr
	}

	// Interpolation is a string with \(…) in it. Its pieces are Literals, and Calls whose Callee is Bad.
	Interpolation struct {
		source.Span
		Pieces []Expr
	}

	// Conditional is if Condition { Then } else { Else }.
	Conditional struct {
		source.Span
		Condition, Then, Else Expr
	}

	// Closure is a Function without a name, which has either a Body or, after =>, a Value.
	Closure struct {
		Function
		Value Expr
	}
)

// UnitLiteral is the Kind of the Literal ().
const UnitLiteral = "()"

// An Arg is one argument of a Call.
type Arg struct {
	Label *Name // nil if it goes by position
	Value Expr
}

// A Type is Name, Name<Args>, or with a nil Name, (Args) or fn(Args) -> Returns. As in List<Int64>(…), it may be called.
type Type struct {
	source.Span
	IsTuple bool
	Module  *Name // as in nn.Tensor; may be nil
	Name    *Name
	Args    []*Type
	Returns *Type
}

// The statements.
type (
	// Import is import Path, with dots between the names.
	Import struct {
		source.Span
		Path []*Name
	}

	// ImportFile is import "File" as Alias.
	ImportFile struct {
		source.Span
		File  *Literal
		Alias *Name // may be nil
	}

	// Declare is let or var. Its Pattern is a Name, or a Tuple of patterns.
	Declare struct {
		source.Span
		Mutable bool
		Pattern Expr
		Type    *Type // may be nil
		Value   Expr
	}

	// Function is a fn or a kernel declaration.
	Function struct {
		source.Span
		IsKernel bool
		Name     *Name
		Params   []Param
		Returns  *Type  // may be nil
		Body     *Block // nil if the head had a syntax error
	}

	// Struct is a struct declaration.
	Struct struct {
		source.Span
		Name    *Name
		Fields  []Param
		Methods []*Function
		// Incomplete is set if a syntax error may have cost it a member.
		Incomplete bool
	}

	// Assign is Target = Value, or with Op "+", Target += Value.
	Assign struct {
		source.Span
		Target Expr
		Op     string
		OpSpan source.Span
		Value  Expr
	}

	// Evaluate is an expression on its own.
	Evaluate struct {
		source.Span
		X Expr
	}

	// Block is statements in braces.
	Block struct {
		source.Span
		Stmts []Stmt
	}

	// If is an if with all its else-ifs.
	If struct {
		source.Span
		Clauses []Clause
		Else    *Block // may be nil
	}

	// While is a while loop.
	While struct {
		source.Span
		Clause
	}

	// For is a loop over the items of From, or if To is not nil, over From..To.
	For struct {
		source.Span
		Pattern  Expr
		Type     *Type // may be nil
		From, To Expr
		Body     *Block
	}

	// Jump is break or continue.
	Jump struct {
		source.Span
		Keyword string
	}

	// Return is return with a Value or nil.
	Return struct {
		source.Span
		Value Expr
	}
)

// A Param is one parameter of a Function, or one field of a Struct.
type Param struct {
	Name    *Name
	Type    *Type // may be nil in a Closure
	Default Expr  // may be nil
	Out     bool
	// Written is all of its text.
	Written source.Span
}

// A Clause is a condition and the block that it guards.
type Clause struct {
	Condition Expr
	Body      *Block
}
