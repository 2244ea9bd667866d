// Package builtin is the contract between the Aner language and the code that extends it: types, values, and one
// Record for each builtin. The checker, the interpreter, completion, inspection and the reference all read the same
// records.
//
// # Signatures
//
// A signature is written in Aner's own syntax, and its form says what is declared:
//
//	zeros(rows: Int64, cols: Int64) -> Tensor                 a function of the module
//	Tensor.get(row: Int64, col: Int64) -> Float64             a method; see Call.Receiver
//	static Date.try_parse(text: String) -> Result<Date, String>
//	const pi: Float64
//	operator *(a: Tensor, b: Float64) -> Tensor               also unary, comparisons, && and ||
//	operator [](rows: Int64, cols: Int64, values: ...Float64) -> Tensor    the […] literal
//	operator [](rank: Int64, numbers: ...Float64) -> Tensor   a deeper one: its sizes, and then its values
//	operator [i,j](x: Tensor, indices: ...Int64) -> Float64   x[i, j, …]
//	operator [i,j] =(x: Buffer, indices: ...Any)              x[i, j, …] = value, which comes last
//	operator [name](t: DataTable, name: String) -> List       t[name]
//
// Without "-> T" a builtin gives Unit. A parameter is one of:
//
//	rate: Float64               required, by position or by name; an Int64 is widened first
//	epsilon: Float64 = 1e-5     has a default
//	axis?: Int64                optional, and by name unless Record.Positional; see Call.Has
//	values: ...Any              variadic; see Call.Rest. Any parameter after it goes by name only.
//	y: List | Tensor            one of several types; see Value.Type
//	f: fn(Tensor) -> Tensor     a function; see Call.Invoke
//	topic: Name                 a String, or a dotted name that is passed as its text
//
// A builtin asks for an argument by its name, as in c.Float("rate").
//
// T and E stand for any type, and are inferred from the arguments and from the type that the caller wants. In a method
// of a List or a Dictionary, Item is the type of its items. A List<String> may still hold anything, having passed for
// a plain List: a builtin checks the items that it reads, and the interpreter checks a result of type T or Item.
//
// # Ownership
//
// Containers are counted, and so is a host object with Retain and Release methods. A builtin borrows its arguments and
// returns an owned reference, so one that returns or keeps an argument retains it first. With an error it owns nothing.
// A container holds a reference to each of its values, until it drops the value or loses its own last reference. So
// an item is borrowed only until its container changes: retain it before a call back into the program. Containers that
// hold each other are left to the garbage collector.
package builtin

// A Module is a group of records. Modules of one name are merged, so that each file can contribute its own.
type Module struct {
	// Name is x in "import aner.x". Records of the module named "" need no import; nor do types, methods and
	// operators, wherever they are declared.
	Name string
	// Qualifier goes before the functions and constants of a module without a Name, as in thread.id.
	Qualifier string
	Help      string
	Types     []*Type
	Records   []Record
	// TypeAliases gives types further names.
	TypeAliases map[string]*Type
	// Aliases lists, by a parameter's name, other names under which a call to one of these records may pass it.
	// Programs written for Aner may use them; help and completion do not show them.
	Aliases map[string][]string
	// Unimplemented lists names that Aner has and this implementation lacks, so that using one says so.
	Unimplemented []string
	// Pure says that its builtins depend on their arguments and the profile alone, and change nothing but containers.
	// That leaves out those which are Serial or Impure, or take a path. nn.compile may skip calls of pure builtins.
	Pure bool
	// Launcher lets programs declare kernels. One module has it.
	Launcher *Launcher
}

// A Record is everything that is known about one builtin.
type Record struct {
	// Signature holds one signature a line. Call.Signature tells Run which of them the checker chose.
	Signature string
	Help      string
	// Example is an Aner program that runs as it stands once the modules that it uses are imported.
	Example string
	// Choices lists the strings that a parameter accepts, by its name. Completion offers them; Run checks them.
	Choices map[string][]string
	// Items is the type of the items in a result that is a plain List or Dictionary, which the checker takes as a hint.
	// A released builtin cannot give a List<String> instead, since programs may append other values to what it gives.
	Items *Type
	// Returns, if not nil, gives the static type of a call in place of the signature's. It gets what Check does, after it.
	Returns func(args []*Type) *Type
	// Rest, if not nil, gives a method's variadic arguments their types, or nil to leave them as the signature says.
	Rest func(receiver *Type) []*Type
	// Check, if not nil, refuses what a signature cannot. It gets the static types in the order of the parameters.
	Check func(args []*Type) error
	// FavorsFirst gives the first signature a dynamic argument that others could take too, unless its hint suits one
	// of those. So a released builtin can gain overloads, and still take every call that it took.
	FavorsFirst bool
	// ChecksDynamic passes a dynamic argument as it is to a parameter of several types, and leaves Run to check it.
	ChecksDynamic bool
	// Reuses asks for Call.Spent, so that it may make its result out of an argument that nothing else holds.
	Reuses bool
	// Positional lets the optional parameters go by position too.
	Positional bool
	// Serial refuses the builtin inside a parallel task: it changes the session, asks the user or writes a file.
	Serial bool
	// Impure makes an exception in a pure module.
	Impure bool
	// Property lets a method without arguments be written without its parentheses too.
	Property bool
	// Run returns plain errors, to which the interpreter adds the position and the call stack. An error in whose
	// chain there is a method "ErrorSite() any" is positioned at that earlier Call.Site instead.
	Run Func
	// Lower, if not nil, lets a kernel call the builtin.
	Lower func(*Lowering) Term
}

// A Func is the implementation of a builtin.
type Func = func(c *Call) (Value, error)

// A Form says how a builtin is written in a program.
type Form uint8

// The forms of a builtin.
const (
	FunctionForm Form = iota
	MethodForm
	StaticForm
	ConstantForm
	OperatorForm
)

// A Signature is one parsed line of Record.Signature.
type Signature struct {
	Record   *Record
	Overload int // the line of Record.Signature
	Form     Form
	Owner    string // the module or the type before the dot, if any
	Name     string
	Params   []Param // a method's receiver comes first, and a variadic parameter last
	Returns  *Type
	Pure     bool   // see Module.Pure
	Text     string // as help shows it, such as "nn.zeros(rows: Int64, cols: Int64) -> Tensor"

	// Places finds a parameter by its name in a declared function that has too many to search. It is otherwise nil.
	Places map[string]int

	byInitial [initials]uint8 // a position counted from 1, or 0; see indexParams
}

// QualifiedName is the name with its module or type, such as "nn.zeros" or "Tensor.rows".
func (s *Signature) QualifiedName() string {
	if s.Owner == "" {
		return s.Name
	}
	return s.Owner + "." + s.Name
}

// A Param is one parameter of a Signature.
type Param struct {
	Name     string
	Aliases  []string
	Types    []*Type // the types accepted; usually one
	Default  Value   // absent if there is none
	Computed bool    // it has a default that is an expression of the program
	Optional bool
	Variadic bool
	ByName   bool // it is written after a variadic parameter
}

// Required reports whether every call must give the parameter.
func (p Param) Required() bool {
	return !p.Optional && !p.Variadic && !p.Computed && p.Default.Type() == nil
}
