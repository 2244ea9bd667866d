import * as vscode from "vscode";
import { registerDebugger } from "./debugger.ts";
import { explain } from "./explain.ts";
import { LanguageServer } from "./server.ts";

let server: LanguageServer | undefined;

export function activate(context: vscode.ExtensionContext): void {
  server = new LanguageServer();
  const restart = () => server?.restart();
  context.subscriptions.push(
    registerDebugger(),
    vscode.commands.registerCommand("aner.explain", explain),
    vscode.commands.registerCommand("aner.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("aner.path") && restart()),
  );
  void restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
