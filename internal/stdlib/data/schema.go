package data

import (
	"cmp"
	"fmt"
	"strconv"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

var schemaType = host.Declare(host.Descriptor[*frame.SchemaDraft]{
	Name: "DataSchema",
	Help: "The names and types of a table's columns.",
	View: host.Always(schemaView),
})

const schemaExample = `let schema = data.schema({"id": "Int64", "height": "Float64", "species": "String"})
`

var typeChoices = map[string][]string{"type": {"String", "Int64", "Float64", "Bool", "Date", "Time"}}

const typeNames = `"String", "Int64", "Float64", "Bool", "Date" or "Time"`

func schemaView(d *frame.SchemaDraft) render.View {
	s := d.Schema()
	return render.View{render.Title{Text: "DataSchema", Detail: render.Count(len(s), "column")}, schemaTable(s)}
}

func schemaTable(s frame.Schema) render.Table {
	shown := render.Table{Columns: []render.Column{{Name: "name"}, {Name: "type"}, {Name: "nullable"}}, RowHeaders: true}
	const mostFields = 200
	shown.Rows = render.CornerRows(len(s), mostFields, func(i int) []string {
		return []string{s[i].Name, s[i].Type.String(), strconv.FormatBool(s[i].Nullable)}
	})
	return shown
}

func schemaRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "schema() -> DataSchema\nschema(columns: Dictionary, nullable: Bool = true) -> DataSchema",
		Help: "A schema with a type for each column's name, in order: " + typeNames + ". " +
			"Only a nullable column may have missing cells. With no arguments it has no columns; data.column adds one.",
		Example: schemaExample + "print(schema)",
		Run:     schemaOf,
	}, {
		Signature: "column(schema: DataSchema, name: String, type: String, nullable: Bool) -> DataSchema",
		Help:      "Gives the schema with one more column, of type " + typeNames + ".",
		Example:   `print(data.column(data.schema(), "id", "Int64", nullable: false))`,
		Choices:   typeChoices,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			schema, err := builtin.Arg[*frame.SchemaDraft](c, "schema").With(c.Str("name"), c.Str("type"), c.Bool("nullable"))
			return schemaType.Return(schema, blame(c, err))
		},
	}}
}

func schemaOf(c *builtin.Call) (_ builtin.Value, err error) {
	const draftBytes = 4 * frame.ColumnBytes // each column copies a path through the tree of names
	schema := &frame.SchemaDraft{}
	if !c.Has("columns") {
		return schemaType.Wrap(schema), nil
	}
	for name, typeName := range c.Dictionary("columns").All() {
		if typeName.Type() != builtin.StringType {
			return builtin.Value{}, fmt.Errorf("data.schema: the type of the column %s must be %s, not %s",
				report.Quote(name), typeNames, typeName.Type().WithArticle())
		}
		if err = cmp.Or(c.Reserve(draftBytes), c.Interrupted()); err == nil {
			schema, err = schema.With(name, typeName.Str(), c.Bool("nullable"))
		}
		if err != nil {
			return builtin.Value{}, blame(c, err)
		}
	}
	return schemaType.Wrap(schema), nil
}
