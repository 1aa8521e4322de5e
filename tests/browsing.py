"""Chromium under Playwright, and a review server for it to talk to."""

import os
import shutil
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit

from myotag.review.server import LOOPBACK, listen, review_server
from myotag.review.studies import Studies

CHROMIUM = os.environ.get("MYOTAG_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
LAPTOP = {"width": 1366, "height": 700}


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def watched_page(browser):
    """A page that fails, on closing, if it logged an error or asked for anything off this machine."""
    page, faults = browser.new_page(viewport=LAPTOP), []
    local = ("data:", "file:", "about:", "http://127.0.0.1:", "http://localhost:")
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    try:
        yield page
    finally:
        page.close()
        assert not faults, faults


@contextmanager
def serving(directory):
    """The address of a running review of a study or a cohort."""
    listener, token, address = listen()
    server = review_server(Studies(directory), token)
    thread = Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def forwarded(address):
    """The same review at another port and under another name, as through ``ssh -L``."""
    port = urlsplit(address).port

    def copy(source, target):
        with suppress(OSError):
            while chunk := source.recv(65536):
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection((LOOPBACK, port)) as far:
                Thread(target=copy, args=(self.request, far), daemon=True).start()
                copy(far, self.request)

    with ThreadingTCPServer((LOOPBACK, 0), Relay) as relay:
        relay.daemon_threads = True
        Thread(target=relay.serve_forever, args=(0.05,)).start()
        try:
            yield address.replace(f"{LOOPBACK}:{port}", f"localhost:{relay.server_address[1]}")
        finally:
            relay.shutdown()


def settle(page):
    page.wait_for_selector("body:not(.waiting) #stage")


def middle_of(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, selector, right, down):
    x, y = middle_of(page, selector)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=2)
    page.mouse.up()
