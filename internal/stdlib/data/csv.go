package data

import (
	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

func csvRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "read_csv(path: String, " + CSVFormatParams + ", text?: List) -> DataTable",
		Help: "Reads a CSV file, working out its form and each column's type; those named in text stay Strings. " +
			CSVGuessHelp,
		Example: PlantsExample + "plants.save_csv(\"plants.csv\")\n" + `print(data.read_csv("plants.csv"))`,
		Choices: map[string][]string{"decimal": {".", ","}},
		Run:     readCSV,
	}, {
		Signature: "scan_csv(path: String, schema: DataSchema, missing_token: String, encoding?: String, " +
			"names?: List) -> DataPlan",
		Help: "Plans to read a file, and guesses nothing: UTF-8 (or encoding), commas, LF or CRLF, and the schema's names " +
			"on the first line, or in names if the file has no header. It may be gzip or zstd. " +
			"Only missing_token is missing, and only in a nullable column. " +
			"A Bool is true, false, 1 or 0, and a Date or a Time is ISO 8601. data.read_csv reads other forms.",
		Example: PlantsExample + "plants.save_csv(\"plants.csv\")\n" + schemaExample +
			`print(data.collect(data.scan_csv("plants.csv", schema, missing_token: "")))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			schema := builtin.Arg[*frame.SchemaDraft](c, "schema").Schema()
			if err := c.Reserve(len(schema) * frame.ColumnBytes); err != nil {
				return builtin.Value{}, err
			}
			names, err := csvNames(c)
			if err != nil {
				return builtin.Value{}, err
			}
			form := csv.Strict{MissingToken: c.Str("missing_token"), Encoding: c.Str("encoding"), Names: names}
			plan, err := form.Scan(c.Str("path"), schema)
			return planType.Return(plan, blame(c, err))
		},
	}, {
		Signature: "DataTable.save_csv(path: String, overwrite: Bool = false)",
		Help: "Writes the table with commas and LF, a missing cell empty. " +
			"A name that ends in .gz or .zst is compressed. An existing file needs overwrite: true.",
		Example: PlantsExample + `plants.save_csv("plants.csv")`,
		Serial:  true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.Unit, csv.Save(envOf(c), tableArg(c), c.Str("path"), c.Bool("overwrite"))
		},
	}}
}

func readCSV(c *builtin.Call) (builtin.Value, error) {
	format, err := CSVFormat(c)
	if err != nil {
		return builtin.Value{}, err
	}
	text, err := OptionalStrings(c, "text")
	if err != nil {
		return builtin.Value{}, err
	}
	options := csv.Options{
		Format: format, Budget: host.NN(c).Budget(), Threads: host.NN(c).Host().Threads, Warn: host.NN(c).Warn,
	}
	return TableType.Return(csv.Read(c.Context, c.Str("path"), options, text))
}
