"""A client that can also misbehave. lsprotocol, which is generated from the specification, checks what it receives."""

import json
import subprocess

from lsprotocol import converters, types

CONVERTER = converters.get_converter()


def position(text, offset):
    before = text[:offset].split("\n")
    return {"line": len(before) - 1, "character": len(before[-1].encode("utf-16-le")) // 2}


def offset_of(text, place):
    lines = text.split("\n")
    head = lines[place["line"]].encode("utf-16-le")[: 2 * place["character"]].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: place["line"]]) + len(head)


def marked(text, span):
    """The text with the range between « and »."""
    start, end = offset_of(text, span["start"]), offset_of(text, span["end"])
    return f"{text[:start]}«{text[start:end]}»{text[end:]}"


class Client:
    def __init__(self, program):
        self.process = subprocess.Popen([program, "lsp", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.published = {}
        self.count = 0

    def send_bytes(self, content):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        self.process.stdin.flush()

    def notify(self, method, params=None, **more):
        message = {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params}) | more
        self.send_bytes(json.dumps(message).encode())

    def response(self):
        while True:
            length = int(self.process.stdout.readline().removeprefix(b"Content-Length: "))
            assert self.process.stdout.readline() == b"\r\n"
            message = json.loads(self.process.stdout.read(length).decode())
            assert message["jsonrpc"] == "2.0"
            if "id" in message:
                return message
            CONVERTER.structure(message, types.PublishDiagnosticsNotification)
            self.published[message["params"]["uri"]] = message["params"]

    def exchange(self, method, params=None):
        self.count += 1
        self.notify(method, params, id=self.count)
        message = self.response()
        assert message["id"] == self.count
        return message

    def request(self, method, params=None):
        message = self.exchange(method, params)
        assert "error" not in message, message
        CONVERTER.structure(message, types.METHOD_TO_TYPES[method][1])
        return message["result"]

    def refusal(self, method, params=None):
        return self.exchange(method, params)["error"]["code"]

    def open(self, uri, text):
        document = {"uri": uri, "languageId": "rewrite", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, uri, *changes):
        self.notify("textDocument/didChange", {"textDocument": {"uri": uri, "version": 2}, "contentChanges": changes})

    def close(self, uri):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def diagnostics(self, uri):
        # Messages are handled in order, so all has been published by the time that this is refused.
        self.refusal("$/nothing")
        return self.published[uri]["diagnostics"]

    def ask(self, what, uri, text, **more):
        """Opens the text, and asks about the place of its `¦`."""
        self.open(uri, text.replace("¦", ""))
        place = {"textDocument": {"uri": uri}, "position": position(text, text.index("¦"))}
        return self.request(f"textDocument/{what}", place | more)
