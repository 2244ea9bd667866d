// Runs `aner dap`, with or without a launch.json.
import path from "node:path";
import * as vscode from "vscode";
import { locateProgram } from "./workspace.ts";

export function registerDebugger(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.debug.registerDebugConfigurationProvider("aner", {
      resolveDebugConfiguration: (_, launch) => (launch.request ? launch : launchActiveFile(launch)),
      resolveDebugConfigurationWithSubstitutedVariables: (folder, launch) =>
        locateProgram() === undefined ? undefined : withFolder(launch, folder),
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("aner", {
      createDebugAdapterDescriptor() {
        const program = locateProgram();
        return program === undefined ? undefined : new vscode.DebugAdapterExecutable(program, ["dap"]);
      },
    }),
  );
}

/** With no launch.json, F5 gives a configuration that holds at most `noDebug`. */
function launchActiveFile(empty: vscode.DebugConfiguration): vscode.DebugConfiguration | undefined {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId !== "aner" || document.uri.scheme !== "file") {
    void vscode.window.showErrorMessage("Aner debugs saved .aner files. Open one, and start again.");
    return undefined;
  }
  const program = document.uri.fsPath;
  const cwd = vscode.workspace.getWorkspaceFolder(document.uri)?.uri.fsPath ?? path.dirname(program);
  return { ...empty, type: "aner", request: "launch", name: path.basename(program), program, cwd };
}

/** Paths in a launch.json start from its folder, and not from wherever the editor was started. */
function withFolder(launch: vscode.DebugConfiguration, folder?: vscode.WorkspaceFolder): vscode.DebugConfiguration {
  const { program, cwd = "." } = launch as { program?: string; cwd?: string };
  if (!program) {
    return launch; // the debugger says what is missing
  }
  const base = folder?.uri.fsPath ?? path.dirname(program);
  return { ...launch, program: path.resolve(base, program), cwd: path.resolve(base, cwd) };
}
