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
};

for (const [source, expected] of Object.entries(cases)) {
  test(JSON.stringify(source), async () => assert.deepEqual(await scopes(source), expected));
}

test("every reserved word is highlighted", async () => {
  for (const word of "import fn let var if else while for in break continue return true false".split(" ")) {
    assert.match((await scopes(word))[0][1], /^(keyword|storage|constant)\./, word);
  }
});

test("the manifest's parts agree on the language", () => {
  const [language] = contributes.languages;
  assert.equal(contributes.grammars[0].language, language.id);
  assert.ok(contributes.configurationDefaults["jupyter.completionTriggerCharacters"][language.id].includes("."));
  assert.equal(readJSON(language.configuration).comments.lineComment, "//");
});
