"""Prints its port, then each request as a line of JSON. Usage: listener.py HOST [PEM_WITH_KEY]"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Recorder(BaseHTTPRequestHandler):
    def record(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        print(json.dumps({"path": self.path, "headers": dict(self.headers), "body": body}), flush=True)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")  # as Slack answers

    do_GET = do_POST = record

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = HTTPServer((sys.argv[1], 0), Recorder)
    server.handle_error = lambda *_: None  # a client that hangs up must not write into the record
    if sys.argv[2:]:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(sys.argv[2])
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    print(server.server_port, flush=True)
    server.serve_forever()
