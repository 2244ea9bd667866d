// Package json binds aner.json.
package json

import "aner-kernel/internal/lang/builtin"

// Module gives the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name: "json",
		Help: "Values to and from JSON text.",
		Records: []builtin.Record{{
			Signature: "parse(text: String) -> Any",
			Help: "Reads JSON. An object gives a Dictionary, an array a List, and null gives (). " +
				"A number gives an Int64 if it is written as one and fits, and else a Float64.",
			Example: `print(json.parse("{\"sizes\": [2, 3], \"rate\": 0.5, \"note\": null}"))`,
			Run:     func(c *builtin.Call) (builtin.Value, error) { return parse(c, c.Str("text")) },
		}, {
			Signature: "format(value: Any) -> String\nformat(value: Any, indent: Int64) -> String",
			Help: "Writes JSON: without spaces, or on lines indented by so many for each level. " +
				"A struct becomes an object, a tuple an array, a Date or a Time a string, and () null.",
			Example: "let row = List(1, 2.0, \"three\")\nprint(json.format(row))\nprint(json.format(row, indent: 2))",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				if !c.Has("indent") {
					return format(c, c.Arg("value"), compact)
				}
				lines, err := indented(c.Int("indent"))
				if err != nil {
					return builtin.Value{}, err
				}
				return format(c, c.Arg("value"), lines)
			},
		}},
	}
}
