// Shift-Tab in a cell, as JupyterLab has it.
import * as vscode from "vscode";

/** Outdents within the indentation, and elsewhere explains the name at the cursor or the call around it. */
export async function explain(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor === undefined) {
    return;
  }
  const cursor = editor.selection.active;
  let command = "editor.action.triggerParameterHints";
  if (editor.document.lineAt(cursor).text.slice(0, cursor.character).trim() === "") {
    command = "outdent";
  } else if (editor.document.getWordRangeAtPosition(cursor)) {
    command = "editor.action.showHover";
  }
  await vscode.commands.executeCommand(command);
}
