package advice

const (
	useGroup = "write `table.group(\"name\").summarize({\"people\": data.count(), \"age\": data.col(\"age\").mean()})`"
	useJoin  = "write `table.join(table, on: \"name\", how: \"left\")`, and right_on: if the other's key has another name"
	useSort  = "names come first, and the direction goes by name: `table.sort(\"age\", \"name\", descending: true)`"
	useFill  = "write `table.derive(\"age\", data.col(\"age\").fill(0))`"
	useCast  = "write `table.derive(\"age\", data.col(\"age\").cast(\"Float64\"))`"
	useWhen  = "`data.when(data.col(\"age\") > 30, \"old\", \"young\")` chooses a value in each row"
	useAdded = "`let longer = table.derive(\"months\", data.col(\"age\") * 12)` has one more column, or replaces one"
	useText  = "text methods belong to the expression itself, as in `table.derive(\"name\", data.col(\"name\").upper())`"
	useDates = "date methods belong to the expression itself, as in `data.col(\"day\").to_date().year()`"
)

// tables holds the advice on the names of pandas and Polars. A plan gets that of a table, unless it has its own.
var tables = []entry{
	{"data.DataFrame data.Series", "write `data.table({\"age\": List(36, 41)})`"},
	{"data.merge", useJoin},
	{"data.lit", "a plain value needs nothing, as in `data.col(\"age\") + 1`; `data.value(1)` is an expression"},
	{"data.len", "`data.count()` is the aggregate that counts rows, and `table.rows()` their number"},
	{"data.to_datetime", "write `data.col(\"day\").to_date(\"%d/%m/%Y\")`, or to_time, in a derive"},
	{"data.to_numeric", useCast},
	{"data.cut data.where", useWhen},
	{"data.concat(DataTable) data.concat(DataPlan)", "put them in a List: `data.concat(List($, $))`"},
	{"data.when/1", "there is no then or otherwise; " + useWhen},

	// Reading.
	{"DataTable[]", "`$[\"age\"]` gives a column as a List, `$.select(\"age\", \"name\")` keeps columns, and " +
		"`$.filter(data.col(\"age\") > 30)` or `$.slice(0, 2)` keeps rows"},
	{"DataTable[]=", useAdded},
	{"column[]=", "write `table.derive(\"age\", data.when(data.col(\"name\") == \"bo\", 22, data.col(\"age\")))`"},
	{"DataTable.*", "a column is read as in `$[\"age\"]`, and in a verb it is `data.col(\"age\")`"},
	{"DataTable.loc DataTable.iloc", "`$.filter(data.col(\"age\") > 30)` and `$.slice(0, 2)` keep rows, and " +
		"`data.number($, 0, \"age\")` reads a cell"},
	{"DataTable.get DataTable.at DataTable.iterrows DataTable.itertuples DataTable.iter_rows DataTable->List",
		"`$[\"age\"]` gives a column as a List, and a cell is read by its row and column: `for i in 0..$.rows() { " +
			"print(data.text($, i, \"name\"), data.number($, i, \"age\")) }`"},
	{"DataTable.shape DataTable.height DataTable.width", "write `$.rows()` and `$.columns().len()`"},
	{"DataTable.values DataTable.to_numpy DataTable->Tensor", "`$.tensor(\"age\")` gives columns of numbers as a Tensor"},
	{"DataTable.info DataTable.dtypes DataTable.schema DataTable.isna DataTable.isnull DataTable.null_count " +
		"DataTable.nunique",
		"`$.describe()` gives each column's type, and counts its missing and its distinct cells"},
	{"DataTable.mean DataTable.std DataTable.min DataTable.max DataTable.sum DataTable.median",
		"write `$.summarize({\"mean\": data.col(\"age\").mean()})`, or `$.describe()` for each column"},
	{"DataTable.collect DataTable.lazy", "a table's verbs run at once, so leave it out; a plan starts from a scan"},
	{"DataTable.reset_index DataTable.set_index DataTable.copy DataTable.clone",
		"a table has no index and never changes, so leave it out"},
	{"DataPlan[] DataPlan.* DataPlan->DataTable DataPlan->Dataset DataPlan->List DataPlan->Tensor " +
		"DataPlan.loc DataPlan.iloc DataPlan.values DataPlan.rows DataPlan.describe DataPlan.tensor DataPlan.shape",
		"a plan has no rows until it is run, so write `$.collect()` first"},

	// Verbs.
	{"DataTable.query DataTable.where DataTable.filter(fn) DataTable.filter(String) DataTable.filter/2",
		"write `table.filter(data.col(\"age\") > 30 && data.col(\"name\") != \"bo\")`"},
	{"column+ column.between", "[…] copies a column into a List, while a verb computes with data.col: " +
		"`table.filter(data.col(\"age\") > 30)` or `table.derive(\"months\", data.col(\"age\") * 12)`"},
	{"DataTable.groupby DataTable.group_by DataTable.agg DataTable.aggregate DataGroups.agg DataGroups.aggregate " +
		"DataGroups.mean DataGroups.sum DataGroups.count DataGroups.size DataGroups.* DataGroups[] DataGroups->DataTable",
		useGroup},
	{"DataGroups.transform DataGroups.derive DataGroups.filter",
		"over spans a row's group: `table.derive(\"usual\", data.col(\"age\").mean().over(\"name\"))`"},
	{"DataGroups.head DataGroups.nlargest", "sort, and then count each group's rows: " +
		"`table.sort(\"age\", descending: true).filter(data.value(1).cumsum().over(\"name\") <= 3)`"},
	{"DataTable.counts/2", "write `$.group(\"name\", \"age\").summarize({\"count\": data.count()})`"},
	{"DataTable(keep:)", "unique keeps the first row, so sort before it: `table.sort(\"age\").unique(\"name\")`"},
	{"DataTable.merge DataTable(left_on:)", useJoin},
	{"DataTable.sort_values DataTable.sort_by DataTable.order_by DataTable.sort/2 DataTable(ascending:) DataTable(by:)",
		useSort},
	{"DataTable.nlargest DataTable.nsmallest DataTable.top_k", "write `$.sort(\"age\", descending: true).head(3)`"},
	{"DataTable.dropna DataTable.drop_nulls column.dropna", "write `table.drop_missing(\"age\")`; no names means all"},
	{"DataTable.fill DataTable.fillna DataTable.fill_null column.fillna", useFill},
	{"DataTable.astype DataTable.cast column.astype", useCast},
	{"DataTable.value_counts column.value_counts", "write `table.counts(\"name\")`"},
	{"DataTable.drop_duplicates DataTable.distinct column.unique", "`table.unique(\"name\")` keeps the first row of each"},
	{"DataTable.assign DataTable.with_columns DataTable.with_column DataTable.mutate DataTable.apply", useAdded},
	{"DataTable.melt", "write `$.unpivot(keep: \"name\")`"},
	{"DataTable.pivot_table DataTable.unstack DataTable(aggfunc:) data.pivot_table data.crosstab",
		"summarize, and then pivot: `table.group(\"name\", \"age\").summarize({\"n\": data.count()})" +
			".pivot(index: \"name\", columns: \"age\", values: \"n\")`"},
	{"DataTable.append DataTable.vstack", "write `data.concat(List($, $))`"},
	{"DataTable.rename/1", "give one old and one new name: `$.rename(\"age\", \"years\")`"},
	{"DataTable(inplace:)", "a table never changes, and each verb gives a new one: `let some = table.head(2)`"},
	{"DataTable(subset:) DataTable(axis:) DataTable(columns:)",
		"give only the names, as in `table.drop_missing(\"age\", \"name\")`"},

	// Expressions.
	{"DataColumn->Bool", "an expression has a value for each row: `table.filter($ > 30)` keeps rows, and " + useWhen},
	{"DataColumn->Float64 DataColumn->Int64 DataColumn->List DataColumn->Tensor",
		"an expression has no value until a verb takes it; `table[\"age\"]` gives a column as a List, and " +
			"`table[\"age\"].mean()` a number"},
	{"DataColumn->String", "this takes a column's name, as in `table.sort(\"age\")`; derive a computed column first"},
	{"String->DataColumn Bool->DataColumn List->DataColumn",
		"an expression starts from a column: `data.col(\"age\") > 30`"},
	{"DataColumn.str column.str", useText},
	{"DataColumn.dt column.dt", useDates},
	{"DataColumn.alias", "the key of a Dictionary or the first argument of derive names a result; " + useGroup},
	{"DataColumn.notna DataColumn.notnull DataColumn.is_not_null column.notna", "write `!data.col(\"age\").is_missing()`"},
	{"DataColumn.between DataColumn.is_between", "write `$ >= 18 && $ <= 65`"},
	{"DataColumn.map DataColumn.apply DataColumn.where DataColumn.then column.apply",
		"an expression is made of operators and methods; " + useWhen},
	{"DataColumn.diff", "write `$ - $.shift(1)`"},
	{"DataColumn.pct_change", "write `$ / $.shift(1) - 1`"},
	{"DataColumn(descending:) DataColumn(ascending:)", "`(-data.col(\"age\")).rank()` ranks the greatest first"},
	{"DataColumn.rolling DataColumn.rolling_mean", "the mean of three rows is `($ + $.shift(1) + $.shift(2)) / 3`"},
	{"DataColumn.ceil", "write `-(-$).floor()`"},
	{"DataColumn.filter", "aggregates skip missing cells: `data.when($ > 30, $, ()).mean()`"},
	{"math.log(DataColumn) math.exp(DataColumn) math.sqrt(DataColumn) math.abs(DataColumn) math.floor(DataColumn) " +
		"math.round(DataColumn) math.pow(DataColumn)", "an expression has it as a method, as in `$.sqrt()` or `$.pow(2)`"},
	{"Float64(DataColumn) Int64(DataColumn)", "an expression is converted as in `$.cast(\"Float64\")`"},
	{"column.isin", "write `table.filter(data.col(\"age\").is_in(List(21, 36)))`"},
	{"column.isna column.isnull", "write `table.filter(data.col(\"age\").is_missing())`"},
	{"column.* column.count column.median",
		"[…] copies a column into a List, while a verb computes with an expression, as in " +
			"`table.summarize({\"median\": data.col(\"age\").median()})`"},

	// Datasets.
	{"DataTable->Dataset", "write `dataset.from_table($, target: \"name\")`, with the column to predict"},
	{"Predictions.labels Predictions.to_list Predictions->DataTable Predictions->DataColumn",
		"`range(0, $.rows()).map(fn(row) => $.label(row))` lists the classes in the rows' order, which derive takes"},
	{"String->Dataset", "a file is read by `dataset.csv(\"people.csv\", target: \"name\")`, or by a model's predict_csv"},
}
