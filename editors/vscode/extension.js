// Starts `rewrite lsp` for .rules files. All that the editor knows of them, but for colours, comes from there.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = (context) => {
  const server = { command: workspace.getConfiguration("rewrite").get("path"), args: ["lsp"] };
  const fileEvents = workspace.createFileSystemWatcher("**/*.rules");
  context.subscriptions.push(fileEvents);
  client = new LanguageClient("rewrite", "rewrite", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "rewrite" })),
    synchronize: { fileEvents },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
