// Runs the grammar through the tokenizer that VS Code itself uses.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const root = path.join(__dirname, "..");
const readJSON = (file) => JSON.parse(fs.readFileSync(path.join(root, file), "utf8"));
const { contributes } = readJSON("package.json");

const wasm = fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const grammar = new textmate.Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async () => readJSON(contributes.grammars[0].path),
}).loadGrammar(contributes.grammars[0].scopeName);

// Gives the innermost scope of each token, as [text, scope] pairs, leaving out tokens that have none.
async function scopes(source) {
  const tokenizer = await grammar;
  let state = textmate.INITIAL;
  return source.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = tokenizer.tokenizeLine(line, state);
    state = ruleStack;
    return tokens
      .filter((token) => token.scopes.length > 1)
      .map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1).replace(/\.aner$/, "")]);
  });
}

const quote = ['"', "string.quoted.double"];
const operator = (text) => [text, "keyword.operator"];
const number = (text) => [text, "constant.numeric"];
const type = (text) => [text, "entity.name.type"];
const control = (text) => [text, "keyword.control"];
const storage = (text) => [text, "storage.type"];
const variable = (text) => [text, "variable.other"];
const member = (text) => [text, "variable.other.member"];
const label = (text) => [text, "variable.parameter"];
const call = (text) => [text, "entity.name.function"];
const string = (text) => [text, "string.quoted.double"];
const quoted = (text) => [quote, string(text), quote];
const embedded = (text) => [text, "meta.embedded.line"];
const [opening, closing] = ["\\(", ")"].map((text) => [text, "punctuation.section.embedded"]);
const self = ["self", "variable.language.self"];

const cases = {
  "import aner.nn // tensors": [
    ["import", "keyword.control"], ["aner.nn", "entity.name.namespace"], ["// tensors", "comment.line.double-slash"],
  ],
  "fn half(x: Int64) -> Float64 {": [
    ["fn", "storage.type"], ["half", "entity.name.function"], ["x", "variable.parameter"],
    type("Int64"), operator("->"), type("Float64"),
  ],
  "var 이름: Bool = true": [
    ["var", "storage.type"], ["이름", "variable.other"], type("Bool"), operator("="),
    ["true", "constant.language.boolean"],
  ],
  "for i in 0..1_000": [
    ["for", "keyword.control"], ["in", "keyword.control"], number("0"), operator(".."), number("1_000"),
  ],
  "x2 += 1.5e-3 % 2": [operator("+="), number("1.5e-3"), operator("%"), number("2")],
  "if (letter) { format }": [["if", "keyword.control"]],
  "n < cast<Int64>(cast)": [
    operator("<"), ["cast", "keyword.operator.expression.cast"], operator("<"), type("Int64"), operator(">"),
  ],
  "plan.fit(X, epochs: 5)": [["fit", "entity.name.function"], ["epochs", "variable.parameter"], number("5")],
  '"{a} // b\\"\\u{1F600}\\q"': [
    quote, ["{a} // b", "string.quoted.double"], ['\\"', "constant.character.escape"],
    ["\\u{1F600}", "constant.character.escape"], ["\\q", "invalid.illegal.escape"], quote,
  ],
  '"open\nreturn': [quote, ["open", "string.quoted.double"], ["return", "keyword.control"]],
  "%%time\n%who": [["%%time", "keyword.other.magic"], ["%who", "keyword.other.magic"]],

  "struct Head {\n  weight: Tensor, scale: Float64 = 1.0\n  fn size() { self.scale }\n}": [
    storage("struct"), type("Head"), label("weight"), type("Tensor"), label("scale"), type("Float64"),
    operator("="), number("1.0"), storage("fn"), call("size"), self,
  ],
  "  struct MLP\nx; struct 점 {} struct b {}": [
    storage("struct"), type("MLP"), storage("struct"), type("점"), storage("struct"), type("b"),
  ],
  "struct = as\nstruct.as(struct)\nstructure {": [operator("="), call("as")],
  "for struct in as {\nstruct in xs {": [control("for"), control("in"), control("in")],
  "let struct = f(as: kernel, self: out.self, myself)": [
    storage("let"), variable("struct"), operator("="), call("f"), label("as"), label("self"),
  ],
  "kernel rms(out y: Buffer<Int8>, out: Real) {": [
    storage("kernel"), call("rms"), ["out", "storage.modifier"], label("y"), type("Buffer"), operator("<"), type("Int8"),
    operator(">"), label("out"), type("Real"),
  ],
  "kernel = out\nkernel(out)": [operator("="), call("kernel")],
  "0..self.n": [number("0"), operator(".."), self],
  "Dictionary<List<MLP>>() < X": [
    type("Dictionary"), operator("<"), type("List"), operator("<"), type("MLP"), operator(">"), operator(">"),
    operator("<"),
  ],
  "fn ends() -> (Float64, Head)\nfn make() -> MLP": [
    storage("fn"), call("ends"), operator("->"), type("Float64"), type("Head"),
    storage("fn"), call("make"), operator("->"), type("MLP"),
  ],
  "t.0.1 + 0.1": [member("0"), member("1"), operator("+"), number("0.1")],
  "f().0..xs[1].10": [call("f"), member("0"), operator(".."), number("1"), member("10")],
  "let (a, (_, b)) = (c, d)": [storage("let"), variable("a"), variable("_"), variable("b"), operator("=")],
  "for (i, x) in xs.enumerate()": [control("for"), control("in"), call("enumerate")],
  "xs.map(fn(x) => x >= 2)": [call("map"), storage("fn"), operator("=>"), operator(">="), number("2")],
  '{"a": 1, "b": d["k"]}': [...quoted("a"), number("1"), ...quoted("b"), ...quoted("k")],
  'import "layers.aner" as layers': [
    control("import"), ...quoted("layers.aner"), control("as"), ["layers", "entity.name.namespace"],
  ],
  'import "as.aner"\n"a" as b': [control("import"), ...quoted("as.aner"), ...quoted("a")],
  "import aner.nn as b": [control("import"), ["aner.nn", "entity.name.namespace"]],

  '"is \\(x, decimals: 2))"': [
    quote, string("is "), opening, embedded("x, "), label("decimals"), embedded(": "), number("2"), closing,
    string(")"), quote,
  ],
  '"\\(f((a))*2) b"': [
    quote, opening, call("f"), ...["(", "(", "a", ")", ")"].map(embedded), operator("*"), number("2"), closing,
    string(" b"), quote,
  ],
  '"\\(")\\(n)")" if': [
    quote, opening, quote, string(")"), opening, embedded("n"), closing, quote, closing, quote, control("if"),
  ],
  '"a\\\\(n)"': [quote, string("a"), ["\\\\", "constant.character.escape"], string("(n)"), quote],
};

for (const [source, expected] of Object.entries(cases)) {
  test(JSON.stringify(source), async () => assert.deepEqual(await scopes(source), expected));
}

test("whatever is left open ends with its line", async () => {
  const nested = 'import "a\\(f((fn(x) => "b\\(let (c, d) // e';
  for (const source of [nested, ...Object.keys(cases)]) {
    for (let end = 1; end <= source.length; end++) {
      const typed = source.slice(0, end);
      const expected = [...(await scopes(typed)), control("return")];
      assert.deepEqual(await scopes(`${typed}\n(x) return`), expected, typed);
    }
  }
});

test("every reserved word is highlighted", async () => {
  for (const word of "import fn let var if else while for in break continue return true false".split(" ")) {
    assert.match((await scopes(word))[0][1], /^(keyword|storage|constant)\./, word);
  }
});

test("the manifest's parts agree on the language", () => {
  const [language] = contributes.languages;
  assert.equal(contributes.grammars[0].language, language.id);
  assert.deepEqual(contributes.debuggers[0].languages, [language.id]);
  assert.equal(readJSON(language.configuration).comments.lineComment, "//");
});
