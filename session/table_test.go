package session_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/testkit"
	"aner-kernel/session"
)

// tableNotebook has the rows of a file as the table t, and as a plan.
func tableNotebook(t *testing.T) *notebook {
	t.Helper()
	t.Chdir(t.TempDir())
	const sales = "shop,day,units,price\nb,2024-02-28,3,1.5\na,2024-02-29,,2\nb,2024-03-04,1,\na,2024-03-05,4,0.5\n"
	if err := os.WriteFile("sales.csv", []byte(sales), 0o600); err != nil {
		t.Fatal(err)
	}
	n := newNotebook(t, session.Options{})
	n.ok(`import aner.data
import aner.json
let t = data.read_csv("sales.csv")
let schema = data.schema({"shop": "String", "day": "String", "units": "Int64", "price": "Float64"})
let plan = data.scan_csv("sales.csv", schema, missing_token: "")
let shops = data.table({"name": List("b", "c"), "city": List("Bern", "Cork")})
let (shop, units, price) = (data.col("shop"), data.col("units"), data.col("price"))
let day = data.col("day").to_date()
let (leap, noon) = (Date.try_parse("2024-02-29").unwrap(), Time.try_parse("2024-02-29 12:30:45").unwrap())`)
	return n
}

// holds checks a table's cells, as the lines of its CSV file with spaces between them.
func (n *notebook) holds(table, want string) {
	n.t.Helper()
	n.ok("let result: DataTable = " + table + "\nresult.save_csv(\"result.csv\", overwrite: true)")
	saved, err := os.ReadFile("result.csv")
	if got := strings.Join(strings.Fields(string(saved)), " "); err != nil || got != want {
		n.t.Errorf("%s\nholds %s (%v)\nwant  %s", table, got, err, want)
	}
}

// verbCalls gives the cells after each call on the table without its days.
var verbCalls = [][2]string{
	{`select("units", "shop")`, "units,shop 3,b ,a 1,b 4,a"},
	{`select(List("units"), "shop")`, "units,shop 3,b ,a 1,b 4,a"},
	{`drop(List("units", "price"))`, "shop b a b a"},
	{`rename(old: "units", new: "n")`, "shop,n,price b,3,1.5 a,,2 b,1, a,4,0.5"},
	{`derive("units", units * price)`, "shop,units,price b,4.5,1.5 a,,2 b,, a,2,0.5"},
	{`derive("UNITS", data.col("UNITS") * 2).head(1)`, "shop,units,price b,6,1.5"},
	{`derive("UNITS", units * 2).head(1)`, "shop,units,price,UNITS b,3,1.5,6"},
	{`derive("open", true).head(1)`, "shop,units,price,open b,3,1.5,true"},
	{`filter(condition: units > 1)`, "shop,units,price b,3,1.5 a,4,0.5"},
	{`drop_missing()`, "shop,units,price b,3,1.5 a,4,0.5"},
	{`drop_missing("price")`, "shop,units,price b,3,1.5 a,,2 a,4,0.5"},
	{`unique("shop")`, "shop,units,price b,3,1.5 a,,2"},
	{`sort("units")`, "shop,units,price b,1, b,3,1.5 a,4,0.5 a,,2"},
	{`sort("units", descending: true)`, "shop,units,price a,4,0.5 b,3,1.5 b,1, a,,2"},
	{`sort(List("shop", "price"), descending: List(false, true))`, "shop,units,price a,,2 a,4,0.5 b,3,1.5 b,1,"},
	{`head(count: 1)`, "shop,units,price b,3,1.5"},
	{`tail().tail(1)`, "shop,units,price a,4,0.5"},
	{`slice(1, -1)`, "shop,units,price a,,2 b,1,"},
	{`sample(4, seed: 7).sort("units")`, "shop,units,price b,1, b,3,1.5 a,4,0.5 a,,2"},
	{`counts("shop")`, "shop,count b,2 a,2"},
	{`summarize({"n": data.count(), "u": units.sum()})`, "n,u 4,8"},
	{`group("shop").summarize({"u": units.mean()})`, "shop,u b,2 a,4"},
	{`group(List("shop")).summarize(columns: {"p": price.count()})`, "shop,p b,1 a,2"},
	{`join(shops, "shop", "inner", "name")`, "shop,units,price,city b,3,1.5,Bern b,1,,Bern"},
	{`join(shops, on: List("shop"), right_on: List("name"), how: "outer").select("shop", "city")`,
		"shop,city b,Bern a, b,Bern a, c,Cork"},
	{`join(plan.head(1), on: "shop", how: "anti")`, "shop,units,price a,,2 a,4,0.5"},
	{`drop_missing().pivot(List("units"), "shop", "price")`, "units,b,a 3,1.5, 4,,0.5"},
	{`head(1).unpivot(keep: "shop")`, "shop,variable,value b,units,3 b,price,1.5"},
	{`head(1).unpivot("shop", "units")`, "shop,units,variable,value b,3,price,1.5"},
}

func TestEachVerbWorksOnATableAndOnAPlan(t *testing.T) {
	n, l := tableNotebook(t), library(t)
	called := ""
	for _, c := range verbCalls {
		call, want := c[0], c[1]
		n.holds(`t.drop("day").`+call, want)
		n.ok(`let longer: DataPlan = plan.drop("day").` + call)
		n.holds("longer.collect()", want)
		n.gives("longer.columns() == result.columns()", "true")
		called += "." + call
	}
	for _, name := range l.Methods(l.Type("DataPlan")).Names() {
		if name != "collect" && name != "columns" && !strings.Contains(called, "."+name+"(") {
			t.Errorf("nothing calls %s", name)
		}
	}
}

func TestConcatGivesAPlanOnlyForPlans(t *testing.T) {
	n := tableNotebook(t)
	n.ok(`let (first, last) = (t.select("shop", "units").head(1), plan.select("units", "shop").tail(1))
fn all(parts: List) -> DataTable { return data.concat(parts) }`)
	for _, tables := range []string{
		"data.concat(List(first, last.collect()))", "data.concat(List(first, last))", "all(List(first, last))",
		"data.concat(List(plan.head(1), plan.tail(1))).collect()",
		"data.concat(tables: List(0, 3).map(fn(i) => plan.slice(i, i + 1))).collect()",
		"List(List(first, last)).map(all)[0]",
	} {
		n.holds(tables+`.select("shop", "units")`, "shop,units b,3 a,4")
	}
	n.fails("all(List(first, 1))", "RuntimeError", "data.concat: item 1", "not an Int64")
	n.fails("all(List())", "RuntimeError", "data.concat: ")
}

func TestExpressionsTakePlainValuesOnEitherSide(t *testing.T) {
	n := tableNotebook(t)
	for expression, want := range map[string]string{
		"10 - units": "7 - 9 6", "units - 0.5": "2.5 - 0.5 3.5", "-units": "-3 - -1 -4", "units / 2": "1.5 - 0.5 2",
		"7 % units": "1 - 0 3", "2 < units": "true - false true", "!(units >= 3)": "false - true false",
		`"a" != shop`: "true false true false", "day > leap": "false false true true",
		"leap == day": "false true false false",
		"noon <= day": "false false true true", `day < "2024-03-01"`: "true true false false",
		"true && units > 1": "true - false true", "units > 3 || false": "false - false true",
		"(units > 1) == true": "true - false true", "false && units > 1": "false false false false",
		"price < 1.0 / 0":                    "true true - true",
		`data.when(units > 2, "many", shop)`: "many a b many", "data.when(units > 3, (), price)": "1.5 2 - -",
		"units.fill(0)": "3 0 1 4", "price.fill(units)": "1.5 2 1 0.5", "data.value(2).pow(units)": "8 - 2 16",
		"units.clip(low: 2, high: 3)": "3 - 2 3", "units.is_in(List(1, 4.0))": "false - true true",
		"units.is_in(List())": "false - false false", "day.is_in(List(leap))": "false true false false",
		"day.days_since(leap)": "-1 0 4 5", "day.weekday()": "3 4 1 2", `day.format("%m/%y")`: "02/24 02/24 03/24 03/24",
		"data.value(noon).second()": "45 45 45 45", `data.value("ab").starts_with(shop)`: "false true false true",
		`shop.replace(old: "a", new: "x").contains(t: "x")`: "false true false true",
		`data.col("day").slice(8, 10).cast(type: "Int64")`:  "28 29 4 5", "price.round()": "2 2 - 1",
		`data.value("1/2/2003").to_date("%d/%m/%Y").month()`: "2 2 2 2",
		`units.sum().over("shop")`:                           "4 4 4 4", `units.shift(1).over(List("shop"))`: "- - 3 -",
		"units.cumsum()": "3 - 4 8", "units.rank()": "2 - 1 3", "units.quantile(q: 1)": "4 4 4 4",
		// The checker does not know the types of a column's items.
		`units == t["units"][0]`: "true - false false", `t["units"][3] - units`: "1 - 3 0",
		`shop.fill(t["shop"][0])`: "b a b a", `t["shop"].max()`: "b b b b",
	} {
		n.holds(`t.derive("x", `+expression+`).derive("x", data.col("x").cast("String").fill("-")).select("x")`, "x "+want)
	}
}

func TestDataColumnAndDataConditionAreOneType(t *testing.T) {
	n := tableNotebook(t)
	n.ok(`fn both(a: DataColumn, b: DataCondition) -> DataCondition { return a && b }
let mixed = List(units > 1, leap, 2)`)
	n.gives("both(units > 1, data.col(\"open\"))", `col("units") > 1 && col("open")`)
	n.gives("price < 2 && mixed[0]", `col("price") < 2 && col("units") > 1`)
	n.gives("mixed[1] <= leap", "true")
	n.fails("mixed[2] + true", "TypeError", "+ cannot be applied")
	n.fails("units + json.parse(\"[1]\")", "RuntimeError", "not a List")
}

func TestAColumnIsAList(t *testing.T) {
	n := tableNotebook(t)
	n.ok(`let typed = t.derive("day", day).derive("at", noon).derive("big", units.fill(0) > 2)`)
	n.gives(`t["units"]`, "List(3, nan, 1, 4)")
	n.gives(`t.drop_missing()["Price"].sum() + t.drop_missing()["units"].mean()`, "5.5")
	n.gives("var total = 0\nfor v in t.drop_missing(\"units\")[\"units\"] { total += v }\ntotal", "8")
	n.gives(`t["shop"].map(fn(s: String) => s.upper()).join("")`, `"BABA"`)
	n.gives(`(typed["big"], typed["day"][1] == leap, typed["at"][0] == noon)`,
		"(List(true, false, false, true), true, true)")
	n.gives(`(data.boolean(typed, 0, "big"), data.date(typed, 1, "day") == leap, data.time(typed, 2, "at") == noon)`,
		"(true, true, true)")
	n.gives(`typed.drop_missing().tensor("big", List("price")).to_list()`, "List(1, 1.5, 1, 0.5)")
	n.gives(`t.drop_missing().drop("shop", "day").tensor().to_list()`, "List(3, 1.5, 4, 0.5)")

	n.fails(`t.derive("big", units > 2)["big"]`, "RuntimeError", `line 3, column "big"`, "missing", `drop_missing("big")`)
	n.fails(`t["unit"]`, "RuntimeError", `no column "unit"`, `"units"`)
	n.fails(`t["units"] = List(1)`, "TypeError", "a DataTable never changes", "derive")
	n.fails(`data.integer(typed, 0, "day")`, "RuntimeError", "holds Date values; read it with data.date")
	n.fails(`typed.tensor("day")`, "RuntimeError", `tensor: the column "day" holds Dates`)
}

func TestATableIsMadeOfListsOfEachType(t *testing.T) {
	n := tableNotebook(t)
	n.holds(`data.table({"b": List(true, ()), "d": List((), leap), "t": List(leap, noon), "n": List(1, 0.0 / 0)})`,
		"b,d,t,n true,,2024-02-29 00:00:00,1 ,2024-02-29,2024-02-29 12:30:45,")
	n.gives(`result.describe()["type"]`, `List("Bool", "Date", "Time", "Float64")`)
	n.fails(`data.table({"x": List(true, 1)})`, "RuntimeError", `the column "x"`, "item 1 is an Int64 after a Bool")
	n.fails(`data.table({"x": List(1, 1.0 / 0)})`, "RuntimeError", "inf in row 1")
	n.fails(`data.schema({"x": "Day"})`, "RuntimeError", `data.schema: the type of the column "x"`, `"Date"`)

	n.holds(`t.select("shop").derive("fitted", List(1, 2, (), 4)).derive("shop", [[5], [6], [7], [8]])`,
		"shop,fitted 5,1 6,2 7, 8,4")
	n.fails(`t.derive("x", List(1))`, "RuntimeError", "derive: ", "1", "4")
}

func TestAMistakeIsAnErrorBeforeAnyRowIsRead(t *testing.T) {
	n := tableNotebook(t)
	if err := os.Remove("sales.csv"); err != nil {
		t.Fatal(err)
	}
	for call, part := range map[string]string{
		`select("unit")`: `"units"`, `drop(List("shop", 1))`: "item 1", `rename("shop", "day")`: `"day"`,
		`derive("x", shop * 2)`: "String", `filter(units + 1)`: "Bool", `drop_missing("x")`: `"x"`, `unique("x")`: `"x"`,
		`sort("shop", descending: List(true, false))`: "a Bool for each name", `sort("shop", descending: List(1))`: "Bools",
		`head(-1)`: "-1", `sample(-1, 1)`: "-1", `group("shops")`: `"shop"`, `counts("x")`: `"x"`,
		`summarize({"units": "mean"})`: "needs an aggregate", `summarize({"x": units})`: "aggregate",
		`join(shops, on: "shop")`: `"shop"`, `join(t, on: "shop", how: "right")`: `"left"`,
		`join(shops, on: "units", right_on: "name")`: "Int64", `join(t, "shop", right_on: List())`: "right_on",
		`pivot("x", "shop", "units")`: `"x"`, `unpivot("x")`: `"x"`, `collect(max_rows: -1)`: "negative",
		`select(json.parse("1"))`: "not an Int64", `summarize({"x": data.count() / data.count().sum()})`: "then derive",
	} {
		verb, _, _ := strings.Cut(call, "(")
		if o := n.fails("plan."+call, "RuntimeError", part); !strings.HasPrefix(o.Error.Message, verb+": ") {
			t.Errorf("the error of %s is %q", call, o.Error.Message)
		}
	}
	n.fails("plan.head().collect()", "RuntimeError", "sales.csv")
}

func TestProvenanceTellsEveryVerbApart(t *testing.T) {
	n := tableNotebook(t)
	digest := func(table string) string {
		var provenance struct {
			Digest string `json:"recipe_sha256"`
		}
		if err := json.Unmarshal([]byte(n.ok("print(data.provenance("+table+"))").printed), &provenance); err != nil {
			t.Fatal(err)
		}
		return provenance.Digest
	}
	calls := []string{
		`select("shop")`, `drop("shop")`, `drop("day")`, `rename("shop", "a")`, `rename("shop", "b")`, `derive("x", 1)`,
		`derive("x", 2)`, `filter(units > 1)`, `filter(units > 2)`, `drop_missing()`, `drop_missing("price")`, `unique()`,
		`unique("shop")`, `sort("shop")`, `sort("shop", descending: true)`, `head(1)`, `head(2)`, `tail(1)`, `slice(1, 2)`,
		`slice(1, 3)`, `sample(2, 1)`, `sample(2, 2)`, `counts("shop")`, `summarize({"x": units.min()})`,
		`summarize({"x": units.max()})`, `group("shop").summarize({"x": units.max()})`, `join(t, "shop")`,
		`join(t, "shop", "left")`, `join(t.head(3), "shop")`, `join(shops, "shop", "semi", "name")`,
		`join(data.table({"name": List("b")}), "shop", "semi", "name")`, `pivot("day", "shop", "units")`,
		`pivot("day", "shop", "price")`, `unpivot("shop", "day")`, `filter(units.is_in(range(0, 999)))`,
		`filter(units.is_in(range(0, 1000)))`, `derive("x", 1.0)`, `derive("x", leap)`, `derive("x", "2024-02-29")`,
	}
	tables := []string{"t", "data.concat(List(t, t))", "data.concat(List(t, t.head(1)))"}
	for _, call := range calls {
		tables = append(tables, "t."+call, "plan."+call+".collect()")
	}
	seen := map[string]string{}
	for _, table := range tables {
		sum := digest(table)
		if other, repeated := seen[sum]; repeated || sum != digest(table) {
			t.Errorf("the recipe of %s changes, or is that of %s", table, other)
		}
		seen[sum] = table
	}
}

func TestVerbsReportWhatTheyLoseOrMultiply(t *testing.T) {
	n := tableNotebook(t)
	for _, c := range []struct {
		call, code string
		values     int
	}{
		{`join(shops, on: "shop", right_on: "name")`, "join_unmatched", 2},
		{`join(t, on: "shop")`, "join_multiplied", 4},
		{`derive("x", price / (units - 3))`, "not_a_number", 1},
	} {
		for _, cell := range []string{"\nt." + c.call, "let p = plan." + c.call + "\np.collect()"} {
			if entry := n.ok(cell).report(t).entry(t, c.code); entry.Values != c.values || entry.Line != 2 {
				t.Errorf("%s reports %+v", cell, entry)
			}
		}
	}
	if o := n.ok(`t.join(shops, on: "shop", right_on: "name", how: "left")`); o.Report != nil {
		t.Errorf("a left join that keeps each row once reports %s", o.Report.Text)
	}
}

func TestALargeTotalShowsItsCents(t *testing.T) {
	shown := tableNotebook(t).ok(`data.table({"total": List(1013826.7312500001, 1 / 3, 1e20 / 3)})`).Value.Text
	wantParts(t, shown, "1013826.73\n", "0.333333", "3.33333e+19")
}

func TestAPlanShowsItsSteps(t *testing.T) {
	n := tableNotebook(t)
	shown := n.ok(`plan.filter(units > 1).group("shop").summarize({"sold": units.sum()}).sort("sold")`).Value.Text
	wantParts(t, shown, "DataPlan", "sales.csv", "filter", `col("units") > 1`, "summarize", "sort", "sold", "Int64")
}

func TestVerbsMeetTheMemoryLimit(t *testing.T) {
	n := newNotebook(t, session.Options{MaxMemory: testkit.LiveHeap() + 32<<20})
	n.ok("import aner.data\nlet t = data.table({\"k\": List(1).repeat(20000), \"v\": range(0, 20000)})")
	n.fails(`t.join(t, on: "k")`, "LimitError", "join: ", "400", "--max-memory")
	n.fails("var all = t\nwhile true { all = data.concat(List(all, all)) }", "LimitError", "--max-memory")
	n.fails("var e = data.col(\"v\")\nwhile true { e = e + e }", "RuntimeError", "at most")
}

// The examples name columns that the huge table of TestEveryBuiltinKeepsTheLimits lacks, so there the verbs stop early.
func TestEveryBuiltinKeepsTheLimitsOnATallTable(t *testing.T) {
	if testing.Short() {
		t.Skip("the table is too large for instrumented runs")
	}
	n, l := newNotebook(t, session.Options{}), library(t)
	n.ok(`import aner.data
let (id, key) = (data.col("id"), data.col("key"))
let t = data.table({"id": range(0, 300000)}).derive("key", id * 7919 % 1000).derive("word", key.cast("String"))
let (keys, grid) = (t.unique("key"), t.derive("row", (id / 1000).floor()))`)
	for _, call := range []string{
		`t.derive("x", id.rank().over("word") - id.median())`, `t.filter(key > 5)`, `t.unique("id", "word")`,
		`t.sort("word", "id", descending: true)`, `t.sample(200000, 1)`, `t.counts("id")`, `t.join(keys, "word")`,
		`t.summarize({"a": id.quantile(0.3), "b": id.distinct()})`, `t.join(t, "id", "outer")`, `t.unpivot("word")`,
		`grid.pivot("row", "word", "id")`, `t.tensor("id", "key")`,
	} {
		t.Run(call, func(t *testing.T) {
			verb := strings.FieldsFunc(call, func(r rune) bool { return r == '.' || r == '(' })[1]
			record := l.Methods(l.Type("DataTable")).Lookup(verb)[0].Record
			run := record.Run
			intercept(t, record, func(c *builtin.Call) (builtin.Value, error) {
				p := probe{T: t, signature: c.Signature, run: run, call: *c, hasBulk: true}
				_ = p.check() // which gives up on a slow call
				return run(c)
			})
			if o := n.run(call); o.Error != nil {
				t.Error(o.Error)
			}
		})
	}
}

func TestAVariableNamedDataLeavesTheModuleItsFunctions(t *testing.T) {
	// Each function of the module that shares its name with a method, and a call of each.
	calls := map[string][]string{
		"filter": {"data.filter(t, units > 1).collect().rows()",
			"data.filter(condition: units > 1, table: t).collect().rows()"},
		"collect": {"data.collect(plan.head(2)).rows()", "data.collect(plan: plan.head(2), max_rows: 9).rows()"},
		"tensor": {"data.tensor(full, names).rows()", "data.tensor(full, columns: names).rows()",
			"data.tensor(table: full, columns: names).rows()"},
		"rows":       {"data.rows(full)", "data.rows(t: full)"},
		"count":      {`cast<Int64>(full.summarize({"n": data.count()})["n"][0])`},
		"is_missing": {`List(data.is_missing(t, 1, name: "units"), true).filter(fn(x) => x).len()`},
	}
	l := library(t)
	for typ, value := range map[string]string{"DataTable": "t", "DataPlan": "plan", "DataColumn": "units"} {
		for _, name := range l.Methods(l.Type(typ)).Names() {
			if l.Module("data").Lookup(name) != nil && calls[name] == nil {
				t.Errorf("nothing calls data.%s", name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			for _, call := range calls[name] {
				if name == "count" && typ == "DataColumn" {
					continue // the two calls look alike, and both are newer than the promise
				}
				n := tableNotebook(t)
				n.ok(`let (full, names) = (t.drop_missing(), List("units"))`)
				n.gives("fn above() -> Int64 { return "+call+" }\nlet data = "+value+"\nabove()", "2")
				n.gives("import aner.data\n"+call, "2")
			}
		}
	}

	n := tableNotebook(t)
	const own = `data.filter(units > 1).rows() + data.drop_missing().tensor("units", "price").rows()`
	n.gives("fn above() -> Int64 { return "+own+" }\nlet data = t\nabove()", "4")
	n.fails("data.filter(t, units > 1)", "TypeError", "the variable data hides the module")
	n.gives("import aner.data\n"+own, "4")
	n.gives(`let data = t.drop_missing()`+"\n"+`data.tensor("units", "price").rows()`, "2")
	n.gives("import aner.data\n"+`data.tensor("units", "price").rows()`, "2")

	// A function that is added to the module takes no method from the variable either.
	n.ok(`import aner.parallel
fn one(parameters: List, iteration: Int64, seed: Int64) -> List { return List(7) }
let data = parallel.repeat(1, one, List(), parallel.local(workers: 1), seed: 1, max_bytes: 8)`)
	n.gives("import aner.data\ndata.value(0, 0)", "7")
}
