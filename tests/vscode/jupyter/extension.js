// Stands in for Microsoft's Jupyter extension, which the tests cannot install. It runs cells on the real kernel, and
// has that extension's habit of forgetting a display's id when it hears that the cell's outputs were cleared.
const { spawn } = require("node:child_process");
const readline = require("node:readline");
const vscode = require("vscode");

const { NotebookCellOutput: Output, NotebookCellOutputItem: Item } = vscode;
const itemsOf = (data) =>
  Object.entries(data).map(([mime, form]) => Item.text(typeof form === "string" ? form : JSON.stringify(form), mime));

exports.activate = () => {
  vscode.commands.registerCommand("standIn.showTriggers", () => {
    const triggers = vscode.workspace.getConfiguration("jupyter").get("completionTriggerCharacters");
    vscode.window.showInformationMessage(`Triggers: ${Object.keys(triggers).join(" ")}.`);
  });

  const relay = spawn(process.env.ANER_TEST_PYTHON, [`${__dirname}/relay.py`], { stdio: ["pipe", "pipe", "inherit"] });
  const messages = readline.createInterface(relay.stdout)[Symbol.asyncIterator]();
  const send = (request) => relay.stdin.write(`${JSON.stringify(request)}\n`);
  const status = vscode.window.createStatusBarItem("dropped");
  const displays = new Map();
  vscode.workspace.onDidChangeNotebookDocument(({ cellChanges }) => {
    if (cellChanges.some((change) => change.outputs?.length === 0)) displays.clear();
  });

  const controller = vscode.notebooks.createNotebookController("stand-in", "jupyter-notebook", "Aner");
  controller.supportedLanguages = ["aner"];
  const prefer = (notebook) => controller.updateNotebookAffinity(notebook, vscode.NotebookControllerAffinity.Preferred);
  vscode.workspace.notebookDocuments.forEach(prefer);
  vscode.workspace.onDidOpenNotebookDocument(prefer);
  controller.interruptHandler = () => send({ interrupt: true });
  controller.executeHandler = async ([cell]) => {
    const execution = controller.createNotebookCellExecution(cell);
    // Whether the clearing comes late is a race, which a cell can ask to lose.
    const loses = cell.outputs.length > 0 && cell.document.getText().includes("// cleared late");
    send({ code: cell.document.getText(), cellId: cell.document.uri.toString() });
    for (;;) {
      const { msg_type: kind, content } = JSON.parse((await messages.next()).value);
      const id = content.transient?.display_id;
      if (content.execution_state === "idle") {
        return execution.end(true);
      } else if (content.execution_state === "busy") {
        execution.start();
        execution.clearOutput();
      } else if (kind === "clear_output") {
        execution.clearOutput();
      } else if (kind === "stream") {
        execution.appendOutput(new Output([Item.stdout(content.text)]));
      } else if (kind === "error") {
        const error = { name: content.ename, message: content.evalue, stack: content.traceback.join("\n") };
        execution.appendOutput(new Output([Item.error(error)]));
      } else if (kind === "update_display_data" && displays.has(id)) {
        execution.replaceOutputItems(itemsOf(content.data), displays.get(id));
      } else if (kind === "update_display_data") {
        status.text = "An update was dropped";
        status.show();
      } else if (content.data) {
        const output = new Output(itemsOf(content.data));
        if (id && !loses) displays.set(id, output);
        execution.appendOutput(output);
      }
    }
  };
};
