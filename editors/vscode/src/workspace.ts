// The aner program of this window.
import fs from "node:fs";
import os from "node:os";
import * as vscode from "vscode";
import { findProgram, type Machine } from "./program.ts";

const thisMachine: Machine = {
  platform: process.platform,
  home: os.homedir(),
  env: process.env,
  isProgram(file) {
    try {
      fs.accessSync(file, fs.constants.X_OK);
      return fs.statSync(file).isFile();
    } catch {
      return false;
    }
  },
  list(folder) {
    try {
      return fs.readdirSync(folder);
    } catch {
      return [];
    }
  },
  read: (file) => fs.readFileSync(file, "utf8"),
};

/** Finds the program, or tells the user why not. Until a workspace is trusted, VS Code hides its aner.path. */
export function locateProgram(): string | undefined {
  const setting = vscode.workspace.getConfiguration("aner").get<string | null>("path") ?? "";
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  try {
    return findProgram(setting, folders.map((folder) => folder.uri.fsPath), thisMachine);
  } catch (error) {
    const where = vscode.env.remoteName ? " In this window it must be on the remote machine." : "";
    void complain((error as Error).message + where);
    return undefined;
  }
}

/** Shows a problem with the program, and the way to the setting that chooses it. */
export async function complain(message: string): Promise<void> {
  if (await vscode.window.showErrorMessage(message, "Open Setting")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "aner.path");
  }
}
