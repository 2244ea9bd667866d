package advice

// What is said both of a statement that does not parse and of a name that is not declared.
const (
	useNN    = "NumPy's and PyTorch's work is done by aner.nn: write `import aner.nn`, and then `nn.zeros(2, 3)`"
	useData  = "tables are in aner.data: write `import aner.data`, and then `let table = data.read_csv(path)`"
	useChart = "charts are in aner.chart: write `import aner.chart`, and then `chart.line(xs)`, `chart.scatter(xs, " +
		"ys)` or `chart.histogram(xs)`"
	useML = "classifiers are in aner.ml and their data in aner.dataset: write `import aner.ml` and `import " +
		"aner.dataset`, and then `ml.classifier(network).fit(dataset.iris(), epochs: 5, rate: 0.01)`"
	useFiles = "files are in aner.files: write `import aner.files`, and then `files.read_text(path)` or " +
		"`files.write_text(\"out.csv\", text)`"
	useStruct = "there are no classes; declare a struct, whose methods read self: `struct Circle { r: Float64; " +
		"fn width() -> Float64 { return 2 * self.r } }`, and make one with Circle(r: 1.5)"
	useSorted    = "write `xs.sorted(by: fn(x) => -x, descending: true)`, which gives a new List; both are optional"
	useSet       = "there are no sets; use a Dictionary's keys: `let seen = {\"a\": true}; seen.contains(\"a\")`"
	functionType = "a function's type is written as in `let f: fn(Float64) -> Float64 = math.sqrt`"
	tupleType    = "a tuple's type is written as in `let pair: (Int64, String) = (1, \"a\")`"
	useNot       = "write ! for not, as in `!done` or `!(n > 0)`"
	useAssert    = "stop the run with `assert(n > 0, \"n must be positive\")`"
	useImport    = "a module is imported whole: one of Aner's as in `import aner.math` (`help()` lists the modules), " +
		"and a file of your own as in import \"$.aner\""
	noNone = "Aner has no None: start from a value such as `var best = -1`, or return a Result, as in " +
		"`Result.ok(n)` or `Result.err(\"not found\")`, and ask its is_ok()"
)

// grammar lists the habits that do not parse. A pattern is matched against the statement up to the end of the line on
// which the parser stopped, which ‸ marks; its group gives $. The first that matches wins.
var grammar = []entry{
	{`^(?:import |from ‸)(?:numpy|torch|scipy|jax|tensorflow)\b`, useNN},
	{`^(?:import |from ‸)(?:pandas|polars|csv)\b`, useData},
	{`^(?:import |from ‸)(?:matplotlib|seaborn|plotly|aner(?:\.| import )plot)\b`, useChart},
	{`^(?:import |from ‸)(?:sklearn|keras)\b`, useML},
	{`^from ‸(?:os|pathlib|glob|shutil)\b`, useFiles},
	{`^from ‸dataclasses\b|^class ‸`, useStruct},
	{`^from ‸typing\b`, "types need no import; leave this line out"},
	{`^from ‸(?:aner(?:\.| import )(\w+)|(math|random|time|json)\b)`,
		"there is no from … import; write `import aner.$`, and put $. before each of its names"},
	{`^(?:from ‸|import ‸.*\bfrom )["'./]*(\w+)|^import (\w+) ‸as\b|^import "(\w+)\.aner" *‸[.:{]`, useImport},
	{`^(?:use|mod|include|require) ‸["'./]*(?:(?:crate|super|std)::)?(\w+)`, useImport},
	{`^import ‸".*\\\(`, "an import is read before the run, so its path is plain text, without \\(…)"},
	{`^import ".*" ‸\w+\s*$`, "a module's other name follows as, as in `import \"layers.aner\" as blocks`"},
	{`^import .*‸as\b`, "a module of Aner keeps its own name, so leave out the as"},
	{`^import .*‸,`, "import one module a line, as in `import aner.nn`"},
	{`^!\w+ ‸|^(?:pip|conda) ‸`, "there are no shell commands and no packages to install; `help()` lists the modules"},

	// Statements.
	{`^(pub|public|private|export) ‸\w`,
		"leave out the $: a file shares its functions, structs and lets, but for names that start with _"},
	{`^mutating ‸|^fn \w+\(‸&mut self|^fn \w+\(.*: *(?:inout ‸|‸&mut )`,
		"a function cannot change its caller's struct or number; return the new value. A List or a Dictionary is " +
			"shared as it is"},
	{`^static ‸`, "there is no static; declare the function or the constant outside the struct"},
	{`^(?:def ‸|fn )__init__`,
		"a struct needs no __init__: list its fields, as in `struct Circle { r: Float64 = 1 }`, and make one " +
			"with Circle(r: 1.5)"},
	{`^(?:async|def|func|function) ‸`,
		"declare a function with fn, types and braces: `fn area(width: Float64, height: Float64) -> Float64 { " +
			"return width * height }`"},
	{`^fn \w+\((?:self *‸|‸&self|mut ‸self)`,
		"a method has self without declaring it; leave it out of the parameters"},
	{`^fn \w+\((?:[^‸]*, *)?\w+(?: *‸[,)=?]| ‸\w)`,
		"a parameter needs its type, after its one name and before any default: `fn part(x: Float64, " +
			"of: Int64 = 2) -> Float64 { return x / of }`"},
	{`^fn \w+\([^{]*‸(?:\*|\.\.\.)`, "a function takes a fixed number of arguments; take a List, as in sizes: List<Int64>"},
	{`: *‸&|[(,] *‸&\w`, "there are no references, so leave out the &; a List or a Dictionary is passed without a copy"},
	{`: *(?:fn\([^(){]*(?:‸:|\) *‸:)|(?:Fn\w*|Callable)‸[(\[]|(?:impl|dyn) ‸Fn)`, functionType},
	{`^fn \w+\(.*\) *‸: *\w[^=(]*\{`, "a result's type follows ->, as in `fn one() -> Int64 { return 1 }`"},
	{`^fn \w+\([^{]*‸= ?[^,]*$|^fn \w+\([^{]*‸=>`,
		"a declared function has a block: `fn twice(x: Int64) -> Int64 { return x * 2 }`"},
	{`^(?:fn|struct) \w+‸<`, "your own functions and structs cannot be generic; name one type, or take Any"},
	{`\blambda(?: ‸|‸:)`, "there is no lambda; write a closure, as in `xs.map(fn(x) => x * 2)`"},
	{`: *(?:fn)?\([\w, <>]*\) *‸[-=]>|: *fn *‸[,)=]`, functionType},
	{`=> *\{[^":}]*‸`,
		"a closure has either => and one value, or a block without =>: `xs.map(fn(x) -> Float64 { return x * 2 " +
			"})`"},
	{`=> *(?:‸return\b|[\w.\[\]"]+ *‸[-+*/%]?=)`,
		"only a value can follow =>; put a statement in a block, as in `let show = fn(x: Int64) { print(x) }`"},
	{`\bfn\(‸\(`, "a parameter cannot be taken apart; write `xs.enumerate().map(fn(pair) => pair.0 * pair.1)`"},
	{`\bfn\([^()]*\) *(?:->[^{‸]*‸[^{]*$|‸[:\w])`,
		"a closure's value follows =>, as in `xs.map(fn(x) => x * 2)`; -> comes before a type and a block"},
	{`(?:\w+|\([\w, :]*\)) *‸=>|[(=,:] *‸(?:\||fn \w)|\bfunction ?\([^()]*\) *‸\{|\.\w+ ‸\{ *(?:\$0|\w+ in\b)` +
		`|\(\{ *(?:‸\$0|\w+ ‸in\b)`,
		"a closure starts with fn and parentheses, as in `xs.map(fn(x) => x * 2)`"},
	{`(?::|->) *[Tt]uple‸\[|->.*‸,.*\{`, tupleType},
	{`(?::|->) *(?:\w+‸\[|‸\[[A-Z])`,
		"a container's type is written as in `let sizes: List<Int64> = List(1, 2)` or `let ages: " +
			"Dictionary<Int64> = {}`"},
	{`(?::|->) *[A-Z]\w*‸\?`, noNone},
	{`^struct \w+ *‸[(:]`,
		"a struct's fields have names, and go in braces: `struct Size { width: Int64, height: Int64 }`"},
	{`^(?:impl|extension) ‸|^fn [A-Z]\w*‸[.:]`, "write the methods inside the struct's own braces, after its fields"},
	{`^(?:type|typealias|interface|trait|protocol) ‸\w`,
		"only a struct makes a new type, as in `struct Size { width: Int64, height: Int64 }`; write any other in full"},
	{`^enum ‸`, "there are no enums; use Strings, or constants such as `let red = 0`"},
	{`\bnew ‸(?:Array|List|Map|Dictionary|Object)\b|\b(?:Vec|List|\w*Map|Dictionary)‸::|\bvec‸!`,
		"a List is made as `List<Int64>(1, 2)`, and a Dictionary as `Dictionary<Int64>()` or `{\"a\": 1}`"},
	{`\b([A-Z]\w*)(?: *‸\{|‸::new)|\bnew ‸([A-Z]\w*)`, "a struct is made by a call, as in $(field: value)"},
	{`^‸@(?:cuda|triton)\.jit|^__global__ ‸`,
		"a kernel is declared as in `kernel twice(out y: Buffer) { y[thread.id] *= 2 }`"},
	{`^kernel \w+\(.*: *out ‸`,
		"out goes before the parameter's name, as in `kernel clear(out y: Buffer) { y[thread.id] = 0 }`"},
	{`\w<‸<<`, "a kernel is launched by a call, which takes threads: and block: after its own arguments"},
	{`^‸@\w`, "there are no decorators; leave this line out"},
	{`^(?:try|except|finally|catch) ?‸`,
		"there are no exceptions, and an error stops the run; a function that may fail gives a Result, as in " +
			"`let day = Date.try_parse(text); if day.is_ok() { print(day.unwrap()) }`"},
	{`^(?:raise|throw) ‸`, "there are no exceptions; " + useAssert},
	{`^assert ‸`, "assert is a function; " + useAssert},
	{`^print ‸`, "print is a function: write `print(\"n is\", n)`"},
	{`^with ‸open\b`, useFiles},
	{`^with ‸`,
		"there is no with; write the statements without it. To keep a Tensor out of the gradient, use " +
			"`t.detach()`"},
	{`^del ‸`,
		"there is no del; remove a key with `d.remove(\"a\")` and a List's last item with `xs.pop()`. A value " +
			"is freed when no name holds it"},
	{`^(?:global|nonlocal) ‸`, "leave this line out: a function may assign any top-level var"},
	{`^yield ‸`, "there are no generators; collect the values with `xs.append(x)`, and return the List"},
	{`\b(?:match|switch) ‸`, "there is no match; write `if n == 0 { … } else if n == 1 { … } else { … }`"},
	{`^(?:if|while) ‸(?:let|var)\b|^guard ‸|‸\?(?:\.|\? *[^?\s])|[\])]‸!`,
		"there are no optionals; for a key that may be missing, write `d.get(\"a\", 0)` or `d.contains(\"a\")`"},
	{`^(?:let|var) ‸\{`, "only a tuple can be taken apart; read fields by name, as in `let (u, v) = (point.x, point.y)`"},
	{`= *\{\s*‸(?:let|var)\b`, "a block gives no value; put its statements before this one, or in a function"},
	{`^(?:elif|elseif)\b|‸elif\b`, "write else if, as in `if n < 0 { … } else if n > 0 { … }`"},
	{`^(?:const|val) ‸`, "declare a name with let, as in `let rate = 0.1`"},
	{`^(?:let )?mut ‸`, "declare a name that changes with var, as in `var total = 0`"},
	{`^for \w+‸,.*\.items\(`, "put the names in parentheses: `for (key, value) in d.items() { … }`"},
	{`^for \w+‸,`,
		"put the names in parentheses: `for (i, x) in xs.enumerate() { … }` or `for (x, y) in xs.zip(ys) { … }`"},
	{`^for ?\(\w+ ‸(?:in|of)\b|^for .* in (?:range\(.*‸:|\w+‸:\w|.*\.\.‸[.=<])`,
		"a loop is written `for x in xs { … }`, or `for i in 0..n { … }`, which stops before n"},
	{`^(?:if|while) .*‸=(?:[^=]|$)`, "a condition cannot assign; compare with ==, as in `n == 1`"},
	{`^(?:if|while|for|fn) .*‸:(?:[^=]|$)|(?:^‸else|\belse *‸):`,
		"a block goes in braces, with no colon, as in `if n > 0 { … } else { … }`"},
	{`^\w+ *‸: *\w.*=`, "declare a name with let or var, as in `let count: Int64 = 0`"},
	{`^(\w+)‸: .*[,}]`, "a key is a String, as in `{\"$\": 1}`; a struct is made by a call"},
	{`‸:=`, "an assignment is a statement of its own, as in `let count = xs.len()`"},
	{`^(?:let |var )?[\w.\[\]]+‸,.*=|^(?:let|var) (?:‸\[|\(\w+‸:)`,
		"several names go in parentheses, without types: `var (low, high) = (0, 9); (low, high) = (high, low)`"},
	{`^return .*‸,`, "return a tuple, in parentheses: `fn both() -> (Int64, Float64) { return (n, x) }`"},
	{`^\w+ *= *\w+ *‸=`, "assign one name at a time, as in `var low = 0; var high = 0`"},

	// Text.
	{`‸(?:#|/\*)`, "a comment starts with // and runs to the end of its line"},
	{`\b[fF]‸["']|\b(?:println|print|format)‸!|‸\x60.*\$\{`,
		"a value goes in a plain string with \\(…), as in `\"step \\(n): \\(x, decimals: 2)\"`"},
	{`\\\((?:\w+:[^‸ ]*‸|[^"]*‸:|\w+‸=\))`,
		"\\(…) takes no format; write `\"\\(x, decimals: 2)\"`, or for a width `String(n).pad_left(5)`"},
	{`\\\(.*‸\\"`, "a string inside \\(…) has plain quotes, as in `\"\\(d[\"a\"])\"`"},
	{`\b[rb]‸["']`, "a string takes no prefix; write each backslash twice, as in `\"C:\\\\data\"`"},
	{`"‸\w[^"]*"`, "a quote inside a string takes a backslash, as in `\"{\\\"a\\\": 1}\"`"},
	{`""‸"|‸\x27{3}`, "there are no triple quotes; a comment starts with //, and a line break in a string is `\"\\n\"`"},
	{`‸['‘’“”\x60]`, "a string is written in straight double quotes: `\"text\"`"},
	{`‸\\\s*$`, "a statement goes on without a backslash after an operator, and inside parentheses"},

	// Operators.
	{`‸not +in\b`, "there is no not in; write `!xs.contains(x)`, for a List, a Dictionary or a String"},
	{`\bnot ‸|‸~`, useNot},
	{`‸and\b`, "write && for and, as in `n > 0 && n < 9`"},
	{`‸or\b`, "write || for or, as in `n < 0 || n > 9`"},
	{`‸&`, "there is no & operator; write && for Bools and for a table's conditions, or " +
		"`bits.and(n, 1)` after `import aner.bits`"},
	{`‸\|`, "there is no | operator; write || for Bools and for a table's conditions, or " +
		"`bits.or(n, 1)` after `import aner.bits`"},
	{`‸in\b`, "in belongs to a for loop; write `xs.contains(x)`, for a List, a Dictionary or a String"},
	{`‸is +(?:not +)?None\b`, noNone},
	{`\b(List|Dictionary)<‸>`, "give the type of the items, as in $<Int64>()"},
	{`‸is\b|[=!]=‸=|<‸>`, "compare with == or !=, as in `n != 0`"},
	{`‸as\b`, "convert with `Float64(n)` or `Int64(x)`"},
	{`‸\^`, "there is no ^ operator; write `math.pow(x, y)` for a power, or `bits.xor(n, 1)` after `import aner.bits`"},
	{`\*‸\*`,
		"there is no power operator; use `math.pow(x, y)`, or for a Tensor `nn.pow(t, y)`"},
	{`‸@`, "there is no @ operator; use `nn.matmul(a, b)`"},
	{`‸\+\+|\w--‸`, "there is no ++ or --; use += 1 or -= 1"},
	{`<‸<|>‸>`, "shift with `bits.left(n, 3)` or `bits.right(n, 3)`, after `import aner.bits`"},
	{`[\w)]‸ ?// ?[\w.(]+(?: *[-+*/%=<>,].*)?[)\]]|[\w)] ?// ?[\w.(].*[{:]\s*‸`,
		"// starts a comment; divide integers with `integer_div(n, 2)`"},
	{`[^\s{};] +‸if\b.*\belse\b|‸\?.*:|[=(,] *if [^{]*‸.*\belse\b`,
		"choose a value with if and braces, as in `let sign = if x < 0 { -1 } else { 1 }`"},
	{`‸\?+\s*$`, "a question is one expression on a line of its own, before or after a cell's code, as in `xs.len()?`"},

	// Containers and calls.
	{`[^\s{};] +‸for\b`,
		"there are no comprehensions; write `xs.filter(fn(x) => x > 0).map(fn(x) => x * x)`, or a loop"},
	{`\w*[\w)\]]\[[^\[\]]*‸(?::|\.\.)`,
		"there are no slices with […]; write `xs.slice(1, 3)`, `xs.head(2)`, `xs.reversed()`, `text.slice(0, " +
			"2)`, `t.slice_rows(0, 1)`, `t.slice_cols(0, 1)` or `t.slice(0, 1, axis: 1)`"},
	{`‸\.\.\.`,
		"there is no ... to spread or gather items; use `xs.copy()` and `xs.extend(ys)`, or a loop"},
	{`[\w)] +‸\[`, "an index must touch its value, as in `xs[0]`; between two values, a comma is missing"},
	{`\w‸::\w`, "a member follows a dot, as in `math.sqrt(2)`"},
	{`‸\.\.`, "a range with .. belongs to a for loop; `range(0, n)` gives a List"},
	{`\[(?:"[^"]*")?‸:|\{[^{}]*" *‸=`,
		"a Dictionary is written `{\"a\": 1, \"b\": 2}`, and an empty one `Dictionary<Int64>()`"},
	{`\{\s*[\w".]+‸[,}]`, useSet},
	{`\bsort(?:ed)?\(.*\b(?:(?:key|reverse) *‸=|by: *‸[<>])`, useSorted},
	{`[(,]\s*(\w+) *‸=`, "an argument is named with a colon: write $: value"},
	{`[(,] *‸\*`, "arguments cannot be unpacked with *; pass each one, or pass the List"},
	{`[=,] *\(\w+‸:`, "a tuple's parts have no names, as in `(x, y).0`; a struct's fields do"},
	{`[\w)\]"]‸,`, "a tuple goes in parentheses, as in `let both = (n, x)`"},
}
