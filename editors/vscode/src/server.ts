// Runs `aner lsp` for files and for the cells of notebooks.
import * as vscode from "vscode";
import { CloseAction, LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import { complain, locateProgram } from "./workspace.ts";

const documentSelector = [
  { language: "aner", scheme: "file" },
  { language: "aner", scheme: "untitled" },
  { language: "aner", notebook: "*" },
];

/** A client that leaves a failed start to its caller. The usual one tries five times, with messages each time. */
class Client extends LanguageClient {
  override error(message: string, data?: unknown, show?: boolean | "force"): void {
    super.error(message, data, this.state === State.Running ? show : false);
  }

  override createDefaultErrorHandler(restarts?: number) {
    const usual = super.createDefaultErrorHandler(restarts);
    return {
      error: usual.error.bind(usual),
      closed: () => (this.state === State.Running ? usual.closed() : { action: CloseAction.DoNotRestart }),
    };
  }
}

export class LanguageServer {
  private readonly log = vscode.window.createOutputChannel("Aner", { log: true });
  private client: Client | undefined;

  /** It waits for no earlier server, which may be a wrong program that will never answer. */
  async restart(): Promise<void> {
    void this.stop();
    const command = locateProgram();
    if (command === undefined) {
      return;
    }
    this.log.info(`Starting ${command} lsp`);
    const client = new Client(
      "aner",
      "Aner",
      { command, args: ["lsp"] },
      {
        documentSelector,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationFailedHandler: () => false,
      },
    );
    this.client = client;
    try {
      await client.start();
      if (this.client !== client) {
        await client.dispose(); // it was replaced while it started
      }
    } catch {
      if (this.client === client) {
        void complain(`${command} did not start a language server. Update it, or set aner.path to another aner.`);
      }
    }
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // Disposing of one that is starting would leave its features registered, so restart does that afterwards.
    if (client?.state !== State.Starting) {
      await client?.dispose().catch(() => undefined); // one that failed refuses
    }
  }
}
