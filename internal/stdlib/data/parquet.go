package data

import (
	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/parquet"
	"aner-kernel/internal/lang/builtin"
)

func parquetRecords() []builtin.Record {
	const saved = PlantsExample + "plants.save_parquet(\"plants.parquet\")\n"
	return []builtin.Record{{
		Signature: "read_parquet(path: String, columns?: List) -> DataTable",
		Help: "Reads a Parquet file, or a folder of them, whose key=value folders become columns. " +
			"columns names those to read, in their order. Whatever a table cannot hold as it is stored is reported.",
		Example: saved + `print(data.read_parquet("plants.parquet", columns: List("species", "height")))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			columns, err := OptionalStrings(c, "columns")
			if err != nil {
				return builtin.Value{}, err
			}
			return TableType.Return(parquet.Read(envOf(c), c.Str("path"), columns))
		},
	}, {
		Signature: "scan_parquet(path: String, columns?: List) -> DataPlan",
		Help: "Plans to read what read_parquet would. Collecting reads only the columns that the plan needs, " +
			"a part at a time, so the file may be larger than memory.",
		Example: saved + `print(data.collect(data.scan_parquet("plants.parquet").filter(data.col("height") > 2)))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			columns, err := OptionalStrings(c, "columns")
			if err != nil {
				return builtin.Value{}, err
			}
			source, err := parquet.Scan(envOf(c), c.Str("path"), columns)
			if err != nil {
				return builtin.Value{}, err
			}
			return planType.Wrap(frame.Scan(source)), nil
		},
	}, {
		Signature: "DataTable.save_parquet(path: String, overwrite: Bool = false)",
		Help:      "Writes the table as Parquet, with its types. An existing file needs overwrite: true.",
		Example:   saved + `print(data.read_parquet("plants.parquet").rows())`,
		Serial:    true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.Unit, parquet.Save(envOf(c), tableArg(c), c.Str("path"), c.Bool("overwrite"))
		},
	}}
}
