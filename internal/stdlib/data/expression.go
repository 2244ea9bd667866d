package data

import (
	"cmp"
	"fmt"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

var expressionType = host.Declare(host.Descriptor[*frame.Expr]{
	Name: "DataColumn",
	Help: "An expression on a table's columns, which starts from data.col, for derive, filter and summarize. " +
		"DataCondition is another name for this type. A missing cell spreads through operators and methods, " +
		"and aggregates skip it.",
	Text: func(c *builtin.Call, e *frame.Expr) (string, error) {
		text := e.String()
		return text, c.Reserve(len(text))
	},
})

// The types of parameters that take a plain value as well as an expression.
const (
	plain   = "Float64 | Int64 | String | Bool | Date | Time"
	operand = "DataColumn | " + plain
)

func expressionOf(c *builtin.Call, v builtin.Value) (*frame.Expr, error) {
	if e, ok := v.Object().(*frame.Expr); ok {
		return e, nil
	}
	if columnTypes[v.Type()] == nil && v.Type() != builtin.UnitType {
		return nil, fmt.Errorf("an expression is made of columns, numbers, Strings, Bools, Dates and Times, not %s",
			v.Type().WithArticle())
	}
	cell, err := cellsOf(c, builtin.ItemsOf([]builtin.Value{v}))
	if err != nil {
		return nil, err
	}
	return frame.Value(cell), nil
}

func expressionResult(c *builtin.Call, e *frame.Expr, err error) (builtin.Value, error) {
	return expressionType.Return(e, cmp.Or(blame(c, err), c.Interrupted()))
}

// apply is the Run of each builtin that is the engine's function of its name, on the arguments that were given.
func apply(c *builtin.Call) (builtin.Value, error) {
	var args []*frame.Expr
	for _, arg := range c.Args {
		if arg.Type() != nil {
			e, err := expressionOf(c, arg)
			if err != nil {
				return builtin.Value{}, blame(c, err)
			}
			args = append(args, e)
		}
	}
	e, err := frame.Apply(c.Signature.Name, args...)
	return expressionResult(c, e, err)
}

func expressionRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "col(name: String) -> DataColumn",
		Help:      "The expression for a column. Operators and methods make longer ones of it, which the verbs take.",
		Example:   `print(data.col("species") == "fern" && data.col("height") > 1)`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return expressionType.Wrap(frame.Col(c.Str("name"))), nil
		},
	}, {
		Signature:     "value(x: " + plain + " | Unit) -> DataColumn",
		Help:          "The expression for one value in every row. With () or nan it is missing, and suits any type.",
		Example:       PlantsExample + `print(plants.derive("doubled", data.value(2).pow(data.col("id"))))`,
		ChecksDynamic: true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			e, err := expressionOf(c, c.Arg("x"))
			return expressionResult(c, e, err)
		},
	}, {
		Signature:     "when(condition: DataCondition, a: " + operand + " | Unit, b: " + operand + " | Unit) -> DataColumn",
		Help:          "a where a condition is true, and b where it is false or missing. Either may be (), a missing cell.",
		Example:       PlantsExample + `print(plants.derive("size", data.when(data.col("height") > 2, "tall", "short")))`,
		ChecksDynamic: true,
		Run:           apply,
	}, {
		Signature: "count() -> DataColumn",
		Help:      "The aggregate that counts rows.",
		Example:   groupsExample,
		Run:       apply,
	}}
}

func operatorRecords() (records []builtin.Record) {
	const height, tall = `data.col("height") `, `data.col("height") > 2 `
	add := func(operators, others, left, right, help string) {
		for operator := range strings.FieldsSeq(operators) {
			records = append(records, builtin.Record{
				Signature: fmt.Sprintf("operator %s(a: DataColumn, b: DataColumn | %s) -> DataColumn\n"+
					"operator %[1]s(a: %s, b: DataColumn) -> DataColumn", operator, others),
				Help: help, Example: "print(" + left + operator + right + ")", ChecksDynamic: true, Run: apply,
			})
		}
	}
	add("+ - *", plain, height, " 2", "Arithmetic on each row. Int64 overflow is an error.")
	add("/", plain, height, " 2", "The Float64 quotient in each row. A division by zero is missing, and is reported.")
	add("%", plain, height, " 2", "The remainder in each row, as with plain numbers. One by zero is missing.")
	add("== != < <= > >=", plain, height, " 2",
		"Compares in each row. Beside a Date or a Time, a String is read as ISO 8601.")
	add("&&", "Bool", tall, ` data.col("id") < 4`, "False where either is false; otherwise missing where either is.")
	add("||", "Bool", tall, ` data.col("id") < 4`, "True where either is true; otherwise missing where either is.")
	return append(records, builtin.Record{
		Signature: "operator -(a: DataColumn) -> DataColumn",
		Help:      "Negates the number in each row.",
		Example:   `print(-data.col("height"))`,
		Run:       apply,
	}, builtin.Record{
		Signature: "operator !(a: DataCondition) -> DataCondition",
		Help:      "The opposite of a condition. It is missing where that is.",
		Example:   `print(!data.col("height").is_missing())`,
		Run:       apply,
	})
}
