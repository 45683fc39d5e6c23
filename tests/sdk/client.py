"""Drives Beneath with the Python SDK's client in its default mode. `run` starts it."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types

BINARY, PLACE = sys.argv[1], Path(sys.argv[2])
TREE, OTHER = PLACE / "tree", PLACE / "other"
roots = [TREE]


def check(name: str, holds: bool) -> None:
    print("ok" if holds else "FAIL", f"python: {name}")


def server(*directories: Path) -> StdioServerParameters:
    env = {"XDG_STATE_HOME": str(PLACE / "state")}
    return StdioServerParameters(command=BINARY, args=list(map(str, directories)), env=env)


async def list_roots(context: object) -> types.ListRootsResult:
    return types.ListRootsResult.model_validate({"roots": [{"uri": r.as_uri()} for r in roots]})


async def call(client: Client, tool: str, **arguments: object) -> str:
    block = (await client.call_tool(tool, arguments)).content[0]
    assert isinstance(block, types.TextContent)
    return block.text


def is_plain(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or not 1000 < file.stat().st_size < 100_000:
        return False
    data = file.read_bytes()
    return data.isascii() and b"\n" in data and b"\r" not in data and b"\0" not in data


async def main() -> None:
    file = next(filter(is_plain, sorted(TREE.rglob("*.*"))))
    path, text = str(file.relative_to(TREE)), file.read_text()
    async with Client(server(TREE)) as client:
        print("python negotiated", client.protocol_version)
        names = {tool.name for tool in (await client.list_tools()).tools}
        check("lists the tools", {"read_text_file", "edit_file", "search_files"} <= names)
        check("reads", await call(client, "read_text_file", path=path) == text)
        resource = (await client.read_resource(file.as_uri())).contents[0]
        check("reads a resource", getattr(resource, "text", None) == text)

        line = max(text.split("\n"), key=len)
        edit = {"oldText": line, "newText": "édité", "replaceAll": True}
        await call(client, "edit_file", path=path, edits=[edit])
        check("edits", file.read_bytes() == text.replace(line, "édité").encode())
        await call(client, "undo_change")
        check("undoes", file.read_bytes() == text.encode())

        glob = f"*{file.suffix}"
        found = await call(client, "search_files", path=".", pattern=f"**/{glob}")
        check("searches", set(found.split("\n")) == set(map(str, TREE.rglob(glob))))

    async with Client(server(), list_roots_callback=list_roots) as client:
        check("gives roots", await call(client, "read_text_file", path=path) == text)
        # The server asks with each call, so there is nothing to announce.
        roots[:] = [OTHER]
        await call(client, "create_directory", path="made")
        check("adds a root", (OTHER / "made").is_dir())
        refusal = await call(client, "read_text_file", path=str(file))
        check("withdraws a root", refusal.startswith("Access denied"))


asyncio.run(main())
