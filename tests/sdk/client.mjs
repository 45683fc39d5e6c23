// Drives Beneath with either TypeScript SDK's client in its default mode. `run` starts it.

import fs from "node:fs";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";

const [flavour, command, place] = process.argv.slice(2);
const [tree, other] = [join(place, "tree"), join(place, "other")];
const sdk = `@modelcontextprotocol/${flavour}`;
const isV1 = flavour === "sdk";
const { Client } = await import(isV1 ? `${sdk}/client/index.js` : sdk);
const { StdioClientTransport } = await import(isV1 ? `${sdk}/client/stdio.js` : `${sdk}/stdio`);
const rootsRequest = isV1 ? (await import(`${sdk}/types.js`)).ListRootsRequestSchema : "roots/list";

const check = (name, holds) => console.log(holds ? "ok" : "FAIL", `${sdk}: ${name}`);
const contents = (file) => fs.readFileSync(file, "utf8");

function isPlain(file) {
  const stat = fs.lstatSync(file);
  const fits = stat.isFile() && stat.size > 1000 && stat.size < 100_000;
  return fits && extname(file) && /^[\t\n -~]*\n$/.test(contents(file));
}

let roots = [tree];
const capabilities = { roots: { listChanged: true } };
const client = new Client({ name: "tests", version: "1" }, { capabilities });
client.setRequestHandler(rootsRequest, () => ({
  roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
}));
const env = { XDG_STATE_HOME: join(place, "state") };
const transport = new StdioClientTransport({ command, env });
transport.setProtocolVersion = (revision) => console.log(sdk, "negotiated", revision);
await client.connect(transport);
const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

const all = fs.readdirSync(tree, { recursive: true }).map((path) => join(tree, path)).sort();
const path = all.find(isPlain);
const text = contents(path);

const names = (await client.listTools()).tools.map((tool) => tool.name);
check("lists the tools", ["read_text_file", "edit_file"].every((name) => names.includes(name)));
check("reads", (await call("read_text_file", { path })) === text);
const resource = await client.readResource({ uri: pathToFileURL(path).href });
check("reads a resource", resource.contents[0].text === text);

const line = text.split("\n").sort((one, next) => next.length - one.length)[0];
await call("edit_file", { path, edits: [{ oldText: line, newText: "édité", replaceAll: true }] });
check("edits", contents(path) === text.replaceAll(line, "édité"));
await call("undo_change", {});
check("undoes", contents(path) === text);

const found = await call("search_files", { path: ".", pattern: `**/*${extname(path)}` });
const expected = all.filter((file) => file.endsWith(extname(path)));
check("searches", found.split("\n").sort().join() === expected.join());

roots = [other];
await client.sendRootsListChanged();
await call("create_directory", { path: "made" });
check("adds a root", fs.existsSync(join(other, "made")));
check("withdraws a root", (await call("read_text_file", { path })).startsWith("Access denied"));
await client.close();
