// Runs `aner lsp` for files and for the cells of notebooks.
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";
import { complain, locateProgram } from "./workspace.ts";

const documentSelector = [
  { language: "aner", scheme: "file" },
  { language: "aner", scheme: "untitled" },
  { language: "aner", notebook: "*" },
];

export class LanguageServer {
  private readonly log = vscode.window.createOutputChannel("Aner", { log: true });
  private client: LanguageClient | undefined;
  /** Starts and stops take turns, so that two quick changes of a setting leave one server. */
  private latest = Promise.resolve();

  restart(): Promise<void> {
    this.latest = this.stop().then(() => this.start());
    return this.latest;
  }

  stop(): Promise<void> {
    this.latest = this.latest.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch(() => undefined); // one that has ended already cannot be stopped
    });
    return this.latest;
  }

  private async start(): Promise<void> {
    const command = locateProgram();
    if (command === undefined) {
      return;
    }
    this.log.info(`Starting ${command} lsp`);
    this.client = new LanguageClient(
      "aner",
      "Aner",
      { command, args: ["lsp"] },
      { documentSelector, outputChannel: this.log, revealOutputChannelOn: RevealOutputChannelOn.Never },
    );
    try {
      await this.client.start();
    } catch {
      void complain(`${command} did not start a language server. Update it, or set aner.path to another aner.`);
    }
  }
}
