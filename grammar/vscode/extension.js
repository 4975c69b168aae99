const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("teamc").get("path"), args: ["lsp"] };
  client = new LanguageClient("teamc", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ language: "team", scheme })),
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.team") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
